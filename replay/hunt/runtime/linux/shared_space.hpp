#pragma once

#include <cstddef>
#include <span>

#include "hunt/protocol/region.hpp"

namespace ringside::hunt {

/// Divides the region's memory among the runtime's components. Every process takes the same states in the same order.
class SharedSpace {
 public:
  explicit SharedSpace(Region& region) noexcept : all_(region.runtime), free_(all_) {}

  /// The state is zeroed before each run.
  template <typename State>
  State* take() noexcept {
    State* const state = reinterpret_cast<State*>(free_.data());
    free_ = free_.subspan(room_for<State>());
    return state;
  }

  /// For a table that is too large to zero each time. It holds what earlier runs left.
  template <typename Table>
  Table* take_uncleared() noexcept {
    free_ = free_.first(free_.size() - room_for<Table>());
    return reinterpret_cast<Table*>(free_.data() + free_.size());
  }

  [[nodiscard]] std::span<std::byte> part_to_clear() const noexcept { return {all_.data(), free_.data()}; }

 private:
  template <typename State>
  static constexpr std::size_t room_for() noexcept {
    return (sizeof(State) + 63) / 64 * 64;
  }

  std::span<std::byte> all_;
  std::span<std::byte> free_;
};

}  // namespace ringside::hunt
