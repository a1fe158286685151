#pragma once

#include <string>

#include "check/replay.hpp"

namespace ringside::check {

std::string message_of(const log::Finding& finding, const Replay& replay);
/// For one of Log::read_findings, which needs no replay.
std::string reader_message(const log::Finding& finding, const log::Log& log);

}  // namespace ringside::check
