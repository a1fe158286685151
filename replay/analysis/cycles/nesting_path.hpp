#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <ringside/types.hpp>

namespace ringside::analysis {

/// One thread's holds, oldest first, each with its cached number in the tree of nestings. The caller says when a hold
/// begins and ends. Removing the oldest or the newest takes constant time.
class NestingPath {
 public:
  struct Hold {
    LockId lock{};
    bool shared = false;
    std::uint32_t nesting = 0;
  };

  [[nodiscard]] bool empty() const noexcept { return first_ == holds_.size(); }
  [[nodiscard]] bool has(LockId lock, bool shared) const noexcept { return place_of(lock, shared).has_value(); }
  void add(LockId lock, bool shared) { holds_.push_back({lock, shared}); }

  /// Does nothing if the hold is not on the path.
  void remove(LockId lock, bool shared) {
    const std::optional<std::size_t> place = place_of(lock, shared);
    if (!place) return;
    numbered_ = std::min(numbered_, *place - first_);
    if (*place == first_) {
      ++first_;
    } else {
      holds_.erase(holds_.begin() + static_cast<std::ptrdiff_t>(*place));
    }
    if (first_ * 2 <= holds_.size()) return;
    holds_.erase(holds_.begin(), holds_.begin() + static_cast<std::ptrdiff_t>(std::exchange(first_, 0)));
  }

  /// The number of the whole path, which must not be empty. `nest(outer, hold)` gives the number of a hold inside the
  /// nesting `outer`, and is called only where the cached number is out of date.
  template <typename Nest>
  std::uint32_t nesting(Nest nest) {
    for (; first_ + numbered_ < holds_.size(); ++numbered_) {
      Hold& hold = holds_[first_ + numbered_];
      hold.nesting = nest(numbered_ == 0 ? 0 : holds_[first_ + numbered_ - 1].nesting, hold);
    }
    return holds_.back().nesting;
  }

 private:
  /// Searches from both ends at once, since the oldest and the newest hold are the likeliest.
  [[nodiscard]] std::optional<std::size_t> place_of(LockId lock, bool shared) const noexcept {
    for (std::size_t low = first_, high = holds_.size(); low < high--; ++low) {
      for (const std::size_t place : {high, low}) {
        if (holds_[place].lock == lock && holds_[place].shared == shared) return place;
      }
    }
    return std::nullopt;
  }

  std::vector<Hold> holds_;
  std::size_t first_ = 0;     ///< The holds before it have ended.
  std::size_t numbered_ = 0;  ///< How many holds, from `first_` on, have an up-to-date number.
};

}  // namespace ringside::analysis
