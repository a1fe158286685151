#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ringside/types.hpp>

#include "log/input_error.hpp"

namespace ringside::log {

/// Interns names, and numbers them in order of first appearance. Each line of a log needs three look-ups, so a name of
/// up to 16 bytes serves as its own key and is found without a string comparison.
template <typename Id>
class NameTable {
 public:
  NameTable() = default;
  /// Throws an InputError, with no line, at more than `limit` names.
  NameTable(std::string_view plural_noun, std::uint32_t limit) : plural_noun_(plural_noun), limit_(limit) {}

  [[gnu::always_inline]] Id intern(std::string_view name) {
    const Key key = key_of(name);
    const std::uint32_t number = number_of(name, key);
    return number == kVacant ? add(name, key) : Id{number};
  }

  /// A new entry even when the name is taken: it then becomes `name#2`, `name#3` and so on.
  Id add_distinct(std::string_view name) {
    const std::optional<Id> first = find(name);
    if (!first) return intern(name);
    for (std::uint32_t& repeats = repeats_[*first];;) {
      const std::string numbered = std::string(name) + '#' + std::to_string(++repeats + 1);
      if (!find(numbered)) return intern(numbered);
    }
  }

  [[nodiscard, gnu::always_inline]] std::optional<Id> find(std::string_view name) const noexcept {
    const std::uint32_t number = number_of(name, key_of(name));
    return number == kVacant ? std::nullopt : std::optional(Id{number});
  }

  [[nodiscard]] const std::string& operator[](Id id) const noexcept { return names_[raw(id)]; }
  [[nodiscard]] std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(names_.size()); }

 private:
  static constexpr std::uint32_t kVacant = ~std::uint32_t{0};

  struct Key {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    friend bool operator==(const Key&, const Key&) = default;
  };

  struct Cell {
    Key key;
    std::uint32_t length = 0;
    std::uint32_t number = kVacant;
  };

  template <typename Word>
  static std::uint64_t load(std::string_view name, std::size_t offset) noexcept {
    Word word = 0;
    std::memcpy(&word, name.data() + offset, sizeof word);
    return word;
  }

  // Overlapping loads cover every byte, with one branch for all lengths from 4 to 16.
  [[gnu::always_inline]] static Key key_of(std::string_view name) noexcept {
    const std::size_t size = name.size();
    if (size > sizeof(Key)) return {std::hash<std::string_view>{}(name), 0};
    if (size >= 4) {
      const std::size_t inner = size / 8 * 4;
      return {load<std::uint32_t>(name, 0) << 32 | load<std::uint32_t>(name, inner),
              load<std::uint32_t>(name, size - 4 - inner) << 32 | load<std::uint32_t>(name, size - 4)};
    }
    if (size == 0) return {};
    return {load<std::uint8_t>(name, 0) << 8 | load<std::uint8_t>(name, size / 2), load<std::uint8_t>(name, size - 1)};
  }

  [[nodiscard]] std::size_t first_place(Key key) const noexcept {
    constexpr std::uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
    const std::uint64_t mixed = (key.head * kGoldenRatio + key.tail) * kGoldenRatio;
    return static_cast<std::size_t>(((mixed ^ mixed >> 32) * kGoldenRatio) >> 32) & mask_;
  }

  [[nodiscard, gnu::always_inline]] std::uint32_t number_of(std::string_view name, Key key) const noexcept {
    for (std::size_t place = first_place(key);; place = (place + 1) & mask_) {
      const Cell& cell = cells_[place];
      if (cell.number == kVacant) return kVacant;
      if (cell.key == key && cell.length == name.size() && (name.size() <= sizeof key || names_[cell.number] == name)) {
        return cell.number;
      }
    }
  }

  void place(const Cell& cell) noexcept {
    std::size_t free = first_place(cell.key);
    while (cells_[free].number != kVacant) free = (free + 1) & mask_;
    cells_[free] = cell;
  }

  [[gnu::noinline]] Id add(std::string_view name, Key key) {
    const std::uint32_t number = size();
    if (number == limit_) throw PastLimit(0, limit_, plural_noun_);
    names_.emplace_back(name);
    // A small table is kept sparse, since a collision costs a mispredicted branch on every later look-up.
    if (names_.size() * (names_.size() < 256 ? 16 : 2) > cells_.size()) {
      mask_ = mask_ * 2 + 1;
      for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(mask_ + 1))) {
        if (cell.number != kVacant) place(cell);
      }
    }
    place({key, static_cast<std::uint32_t>(name.size()), number});
    return Id{number};
  }

  std::string_view plural_noun_ = "names";
  std::uint32_t limit_ = kVacant;
  std::vector<std::string> names_;
  std::map<Id, std::uint32_t> repeats_;
  std::size_t mask_ = 15;
  std::vector<Cell> cells_ = std::vector<Cell>(mask_ + 1);
};

}  // namespace ringside::log
