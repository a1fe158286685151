#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace ringside::analysis {

/// Numbers different keys from 0, in order of first appearance. `Key` has `==` and a 64-bit `hash()`.
///
/// It uses open addressing, since it is queried at every nested wait and may grow to millions of keys.
template <typename Key>
class Numbering {
 public:
  std::uint32_t number_of(const Key& key) {
    Cell& cell = cell_for(key);
    if (cell.number != kVacant) return cell.number;
    cell = {key, count_++};
    if (std::size_t{count_} * 2 > cells_.size()) grow();
    return count_ - 1;
  }

 private:
  static constexpr std::uint32_t kVacant = ~std::uint32_t{0};

  struct Cell {
    Key key;
    std::uint32_t number = kVacant;
  };

  /// The key's cell, or the vacant one where it belongs.
  Cell& cell_for(const Key& key) noexcept {
    constexpr std::uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
    const std::uint64_t mixed = key.hash() * kGoldenRatio;
    for (std::size_t place = ((mixed ^ mixed >> 32) * kGoldenRatio) >> 32;; ++place) {
      Cell& cell = cells_[place & (cells_.size() - 1)];
      if (cell.number == kVacant || cell.key == key) return cell;
    }
  }

  void grow() {
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(cells_.size() * 2))) {
      if (cell.number != kVacant) cell_for(cell.key) = cell;
    }
  }

  std::vector<Cell> cells_ = std::vector<Cell>(256);  ///< Its size is a power of two.
  std::uint32_t count_ = 0;
};

}  // namespace ringside::analysis
