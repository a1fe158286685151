#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ringside/types.hpp>

namespace ringside::log {

/// Numbers names in order of first appearance. Every line of a log looks up two, so a name of up to eight bytes is its
/// own key, and is found without hashing or comparing text.
template <typename Id>
class NameTable {
 public:
  Id intern(std::string_view name) {
    const std::uint64_t key = key_of(name);
    for (std::size_t place = first_place(key);; place = (place + 1) & (cells_.size() - 1)) {
      const Cell& cell = cells_[place];
      if (cell.number == kVacant) return add(name, key);
      if (cell.key == key && cell.length == name.size() && (name.size() <= sizeof key || names_[cell.number] == name)) {
        return Id{cell.number};
      }
    }
  }

  [[nodiscard]] const std::string& operator[](Id id) const noexcept { return names_[raw(id)]; }
  [[nodiscard]] std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(names_.size()); }

 private:
  static constexpr std::uint32_t kVacant = ~std::uint32_t{0};

  struct Cell {
    std::uint64_t key = 0;
    std::uint32_t length = 0;
    std::uint32_t number = kVacant;
  };

  static std::uint64_t key_of(std::string_view name) noexcept {
    const std::size_t size = name.size();
    if (size > sizeof(std::uint64_t)) return std::hash<std::string_view>{}(name);
    if (size >= sizeof(std::uint32_t)) {
      std::uint32_t head = 0;
      std::uint32_t tail = 0;
      std::memcpy(&head, name.data(), sizeof head);
      std::memcpy(&tail, name.data() + size - sizeof tail, sizeof tail);
      return std::uint64_t{head} << 32 | tail;
    }
    const auto byte = [&](std::size_t index) { return std::uint64_t{static_cast<unsigned char>(name[index])}; };
    return size == 0 ? 0 : byte(0) << 16 | byte(size / 2) << 8 | byte(size - 1);
  }

  [[nodiscard]] std::size_t first_place(std::uint64_t key) const noexcept {
    constexpr std::uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
    const std::uint64_t mixed = key * kGoldenRatio;
    return static_cast<std::size_t>(((mixed ^ mixed >> 32) * kGoldenRatio) >> 32) & (cells_.size() - 1);
  }

  void place(const Cell& cell) noexcept {
    std::size_t free = first_place(cell.key);
    while (cells_[free].number != kVacant) free = (free + 1) & (cells_.size() - 1);
    cells_[free] = cell;
  }

  [[gnu::noinline]] Id add(std::string_view name, std::uint64_t key) {
    const std::uint32_t number = size();
    names_.emplace_back(name);
    // Kept sparse: a collision costs a mispredicted branch on every later look-up.
    if (names_.size() * 4 > cells_.size()) {
      for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(cells_.size() * 2))) {
        if (cell.number != kVacant) place(cell);
      }
    }
    place({key, static_cast<std::uint32_t>(name.size()), number});
    return Id{number};
  }

  std::vector<std::string> names_;
  std::vector<Cell> cells_ = std::vector<Cell>(16);
};

}  // namespace ringside::log
