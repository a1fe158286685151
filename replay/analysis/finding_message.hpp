#pragma once

#include <string>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

std::string message_of(const log::Finding& finding, const Analysis& analysis);
/// Describes one step of a deadlock if `is_stuck`, and otherwise of a lock order inversion.
std::string message_of(const CycleStep& step, const log::Log& log, bool is_stuck);
/// For one of Log::read_findings, which needs no replay.
std::string reader_message(const log::Finding& finding, const log::Log& log);

}  // namespace ringside::analysis
