#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace ringside::hunt {

/// Copies as much as fits, and a final zero. Returns the room that is left, which starts with that zero.
inline std::span<char> put_text(std::string_view text, std::span<char> room) noexcept {
  const std::size_t count = std::min(text.size(), room.size() - 1);
  *std::copy_n(text.begin(), count, room.begin()) = '\0';
  return room.subspan(count);
}

}  // namespace ringside::hunt
