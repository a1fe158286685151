#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>

#include "log/family_names.hpp"
#include "log/name_table.hpp"
#include "report/short_names.hpp"
#include "support/json_writer.hpp"

namespace ringside::report {

/// Cut short, since a name may be megabytes long.
inline std::string abridged(std::string_view text, std::size_t longest = 200) {
  // A suffix such as `#2` is not counted, so that a lock's name is cut at the same place as its family's.
  const std::size_t size = std::max(log::family_of(text).size(), text.size() - std::min<std::size_t>(text.size(), 12));
  return shortened(text.substr(0, size), longest).append(text.substr(size));
}

/// The string table of a page's timeline. Its size is capped to keep the page small. Number 0 is the empty string.
class PageStrings {
 public:
  PageStrings() { table_.intern(""); }

  std::uint32_t number_of(std::string_view text) {
    constexpr std::size_t kMostBytes = 1 << 20;
    const std::string name = abridged(text);
    if (const std::optional<Number> number = table_.find(name)) return raw(*number);
    bytes_ += name.size() + 3;
    return raw(table_.intern(bytes_ > kMostBytes ? "(one of too many names)" : name));
  }

  void write(support::JsonWriter& json) const {
    json.array("strings", std::views::iota(0U, table_.size()),
               [&](std::uint32_t number) { json.value(table_[Number{number}]); });
  }

 private:
  enum class Number : std::uint32_t {};
  log::NameTable<Number> table_;
  std::size_t bytes_ = 0;
};

}  // namespace ringside::report
