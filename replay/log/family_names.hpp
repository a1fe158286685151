#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ringside/detail/growing_array.hpp>

#include "log/name_table.hpp"

namespace ringside::log {

/// A name without its suffix such as `#2`. A *family* is the objects that were made at one site, or given one name.
inline std::string_view family_of(std::string_view name) noexcept {
  const std::size_t mark = name.find_last_not_of("0123456789");
  return mark != std::string_view::npos && mark + 1 != name.size() && name[mark] == '#' ? name.substr(0, mark) : name;
}

/// A NameTable for locks and conditions, of which a program may make millions in one place. `name`, `name#2`, `name#3`
/// and so on share one *stem*, so that each name after the first takes twelve bytes.
template <typename Id>
class FamilyNames {
 public:
  enum class Stem : std::uint32_t {};

  FamilyNames(std::string_view plural_noun, std::uint32_t limit) : plural_noun_(plural_noun), limit_(limit) {}

  [[gnu::always_inline]] Id intern(std::string_view name) {
    const std::optional<Stem> stem = stems_.find(name);
    return stem ? firsts_[raw(*stem)] : intern_slowly(name);
  }

  /// Always adds an entry. If the name is taken, it gets a suffix such as `#2`.
  Id add_distinct(std::string_view name) {
    const std::optional<Stem> stem = stems_.find(name);
    if (stem && !has_numbered_stems_) return add_member(*stem);
    const std::optional<Id> first = find(name);
    if (!first) return intern(name);
    for (std::uint32_t& repeats = repeats_[*first];;) {
      const std::string numbered = std::string(name) + '#' + std::to_string(++repeats + 1);
      if (!find(numbered)) return intern(numbered);
    }
  }

  [[nodiscard]] std::optional<Id> find(std::string_view name) const {
    if (const std::optional<Stem> stem = stems_.find(name)) return firsts_[raw(*stem)];
    const std::optional<Entry> entry = numbered(name);
    if (!entry || entry->ordinal > count_of(entry->stem)) return std::nullopt;
    return later_.at(entry->stem)[entry->ordinal - 2];
  }

  std::string operator[](Id id) const {
    const Entry entry = entries_[raw(id)];
    return entry.ordinal == 1 ? stems_[entry.stem] : stems_[entry.stem] + '#' + std::to_string(entry.ordinal);
  }
  [[nodiscard]] std::string_view family(Id id) const noexcept {
    const Entry entry = entries_[raw(id)];
    return entry.ordinal == 1 ? family_of(stems_[entry.stem]) : stems_[entry.stem];
  }
  /// True only if no other name is in the same family. It may be false even then.
  [[nodiscard]] bool is_alone(Id id) const { return !has_numbered_stems_ && count_of(entries_[raw(id)].stem) == 1; }
  [[nodiscard]] std::uint32_t size() const noexcept { return entries_.size(); }

 private:
  struct Entry {
    Stem stem;
    std::uint32_t ordinal;  ///< From 1.
  };

  /// Parses `stem#N`. Empty unless the name has that form and the stem is known.
  [[nodiscard]] std::optional<Entry> numbered(std::string_view name) const {
    const std::string_view digits = name.substr(std::min(family_of(name).size() + 1, name.size()));
    std::uint32_t ordinal = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), ordinal);
    const std::optional<Stem> stem = ordinal < 2 || digits[0] == '0' ? std::nullopt : stems_.find(family_of(name));
    return stem ? std::optional(Entry{*stem, ordinal}) : std::nullopt;
  }

  [[nodiscard]] std::size_t count_of(Stem stem) const {
    const auto found = later_.find(stem);
    return found == later_.end() ? 1 : found->second.size() + 1;
  }

  [[gnu::noinline]] Id intern_slowly(std::string_view name) {
    if (const std::optional<Id> known = find(name)) return *known;
    const std::optional<Entry> entry = numbered(name);
    if (entry && entry->ordinal == count_of(entry->stem) + 1) return add_member(entry->stem);
    has_numbered_stems_ |= family_of(name).size() != name.size();
    firsts_.push_back(add({Stem{stems_.size()}, 1}));
    stems_.intern(name);
    return firsts_.back();
  }

  Id add_member(Stem stem) {
    detail::GrowingArray<Id>& members = later_[stem];
    members.push_back(add({stem, members.size() + 2}));
    return members.back();
  }

  Id add(Entry entry) {
    if (size() == limit_) throw PastLimit(0, limit_, plural_noun_);
    entries_.push_back(entry);
    return Id{size() - 1};
  }

  std::string_view plural_noun_;
  std::uint32_t limit_;
  NameTable<Stem> stems_;
  std::vector<Id> firsts_;  ///< By Stem.
  std::unordered_map<Stem, detail::GrowingArray<Id>> later_;
  detail::GrowingArray<Entry> entries_;
  std::unordered_map<Id, std::uint32_t> repeats_;
  /// Some stem is itself numbered, such as `name#7` with no `name#6`, so a new member's name could clash with it.
  bool has_numbered_stems_ = false;
};

}  // namespace ringside::log
