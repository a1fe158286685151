#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <ringside/types.hpp>

namespace ringside::detail {

/// Numbers threads densely in order of arrival. Open addressing, because every lock event looks its thread up.
class ThreadIndex {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  [[nodiscard]] std::uint32_t find(ThreadId thread) const noexcept {
    return cells_.empty() ? kAbsent : cells_[cell_for(thread)].number;
  }

  /// The thread must be absent.
  std::uint32_t add(ThreadId thread) {
    if (std::size_t{count_} * 2 >= cells_.size()) grow();
    cells_[cell_for(thread)] = {thread, count_};
    return count_++;
  }

 private:
  struct Cell {
    ThreadId thread{};
    std::uint32_t number = kAbsent;
  };

  [[nodiscard]] std::size_t cell_for(ThreadId thread) const noexcept {
    // Fibonacci hashing, which spreads both consecutive and strided ids well.
    std::size_t cell = static_cast<std::size_t>((raw(thread) * std::uint64_t{0x9E37'79B9'7F4A'7C15}) >> shift_);
    while (cells_[cell].thread != thread && cells_[cell].number != kAbsent) cell = (cell + 1) & (cells_.size() - 1);
    return cell;
  }

  void grow() {
    const std::vector<Cell> old = std::exchange(cells_, std::vector<Cell>(std::size_t{1} << (65 - shift_)));
    --shift_;
    for (const Cell& cell : old) {
      if (cell.number != kAbsent) cells_[cell_for(cell.thread)] = cell;
    }
  }

  std::vector<Cell> cells_;
  std::uint32_t count_ = 0;
  std::uint32_t shift_ = 63;
};

}  // namespace ringside::detail
