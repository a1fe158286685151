// A replay's result in the words of `expect` lines. Line numbers stay out, so that editing a comment changes nothing.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "check/replay.hpp"

namespace ringside::check {

std::vector<log::Statement> statements_of(const Replay& replay);

std::string_view name_of(LockState state) noexcept;

/// Items separated by commas, or `none`. A long list becomes its length and a checksum, to keep fixtures readable.
std::string list_value(std::span<const std::string> items);
std::string list_value(std::span<const Segment> segments);
std::string list_value(std::span<const Run> runs);
std::string list_value(std::span<const Wait> waits);
std::string list_value(const OffCpu& off_cpu);

}  // namespace ringside::check
