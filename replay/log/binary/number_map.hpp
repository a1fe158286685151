#pragma once

#include <array>
#include <cstdint>
#include <map>

namespace ringside::log {

/// A map from a binary log's numbers to the reader's. The recorder's numbers are dense, so an entry then takes little
/// over four bytes.
class NumberMap {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  /// kAbsent until it is set.
  std::uint32_t& operator[](std::uint32_t number) {
    if (last_page_ == nullptr || last_key_ != number / kPageSize) {
      last_key_ = number / kPageSize;
      const auto [page, is_new] = pages_.try_emplace(last_key_);
      if (is_new) page->second.fill(kAbsent);
      last_page_ = &page->second;
    }
    return (*last_page_)[number % kPageSize];
  }

  [[nodiscard]] std::uint32_t find(std::uint32_t number) const {
    const auto page = pages_.find(number / kPageSize);
    return page == pages_.end() ? kAbsent : page->second[number % kPageSize];
  }

  /// Calls `visit(number)` for each that is set, in order.
  template <typename Visitor>
  void for_each(Visitor visit) const {
    for (const auto& [key, page] : pages_) {
      for (std::uint32_t place = 0; place < kPageSize; ++place) {
        if (page[place] != kAbsent) visit(key * kPageSize + place);
      }
    }
  }

  NumberMap() = default;
  NumberMap(NumberMap&&) noexcept = default;

 private:
  static constexpr std::uint32_t kPageSize = 64;
  using Page = std::array<std::uint32_t, kPageSize>;

  std::map<std::uint32_t, Page> pages_;
  Page* last_page_ = nullptr;
  std::uint32_t last_key_ = 0;
};

}  // namespace ringside::log
