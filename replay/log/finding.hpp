#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <ringside/types.hpp>

#include "log/input_error.hpp"

namespace ringside::log {

enum class FindingKind : std::uint8_t {
  overlap,
  unmatched_release,
  foreign_release,
  orphan_mark,
  out_of_order,
  lost_switch,
  truncated,
  unmatched_end,
  unmatched_fiber,
  unmatched_publish,
  damaged,
  deadlock,
  lock_order,
  lock_order_incomplete,
};

inline constexpr std::array<std::string_view, 14> kFindingNames{
    "overlap",     "unmatched_release", "foreign_release", "orphan_mark",          "out_of_order",
    "lost_switch", "truncated",         "unmatched_end",   "unmatched_fiber",      "unmatched_publish",
    "damaged",     "deadlock",          "lock_order",      "lock_order_incomplete"};

constexpr std::string_view name_of(FindingKind kind) noexcept { return kFindingNames[raw(kind)]; }

inline constexpr EventIndex kNoEvent{~std::uint32_t{0}};

/// A problem in the input.
/// It only refers to events, and its message is built later, since a damaged log can have millions.
struct Finding {
  FindingKind kind{};
  LineNumber line = 0;
  EventIndex event = kNoEvent;        ///< In Log::events.
  EventIndex other_event = kNoEvent;  ///< The event that `event` conflicts with.
  /// In Log::notes: the message of a finding that has no event, such as damaged bytes.
  std::optional<std::uint32_t> note;
  std::optional<std::uint32_t> cycle;  ///< In Analysis::cycles.
};

}  // namespace ringside::log
