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

/// Something odd in the input. It points at events and is worded later, since a damaged log can have millions.
struct Finding {
  FindingKind kind{};
  LineNumber line = 0;
  EventIndex event = kNoEvent;         ///< In Log::events.
  EventIndex other_event = kNoEvent;   ///< The one it conflicts with.
  std::optional<std::uint32_t> note;   ///< In Log::notes, for what a reader found in bytes that are no event.
  std::optional<std::uint32_t> cycle;  ///< In Analysis::cycles.
};

}  // namespace ringside::log
