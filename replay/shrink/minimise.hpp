// Delta debugging (Zeller and Hildebrandt): drop ever smaller chunks of a list for as long as it still fails.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace ringside::shrink {

/// `items` must fail at first. Returns true once no single item can be dropped. Returns false when the sizes of the
/// lists tried add up to more than `budget`, since the search is quadratic when few items can go.
template <typename Item, typename Fails>
bool minimise(std::vector<Item>& items, std::size_t budget, Fails still_fails) {
  for (std::size_t chunk = (items.size() + 1) / 2; !items.empty();) {
    bool dropped_any = false;
    // From the back, since what comes after a failure seldom matters to it.
    for (std::size_t end = items.size(); end != 0;) {
      if (budget < items.size()) return false;
      budget -= items.size();
      const std::size_t begin = end - std::min(end, chunk);
      std::vector<Item> rest = items;
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(begin), rest.begin() + static_cast<std::ptrdiff_t>(end));
      if (still_fails(rest)) {
        items = std::move(rest);
        dropped_any = true;
      }
      end = begin;
    }
    if (chunk == 1 && !dropped_any) break;
    chunk = (chunk + 1) / 2;
  }
  return true;
}

}  // namespace ringside::shrink
