// Imports scheduler text: ftrace, trace-cmd (plain, raw and latency layouts), systrace and perf script.
#pragma once

#include <string_view>

#include <ringside/switch_reason.hpp>

#include "log/line_reader.hpp"
#include "log/log.hpp"

namespace ringside::import {

/// Keeps the switches and lost-event lines. Throws log::UnknownFormat when there is no switch, else log::InputError.
log::Log read_sched_text(log::LineReader& lines);

/// From a task state as the kernel prints it: letters such as `R+` and `D|K`, or its mask.
SwitchReason linux_reason(std::string_view state);

}  // namespace ringside::import
