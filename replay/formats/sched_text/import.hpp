// Imports scheduler text: ftrace, trace-cmd (plain, raw and latency layouts), systrace and perf script.
#pragma once

#include "log/log.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::formats {

/// Keeps the switches and lost-event lines. Throws log::UnknownFormat when there is no switch, else log::InputError.
log::Log read_sched_text(log::LineReader& lines);

}  // namespace ringside::formats
