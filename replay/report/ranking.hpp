#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <ostream>
#include <string>
#include <vector>

#include "log/log.hpp"
#include "log/text/fields.hpp"
#include "report/text/table.hpp"

namespace ringside::report {

/// The indices below `count` with the `top` greatest keys, greatest first and ties in order.
template <typename Key>
std::vector<std::size_t> ranked(std::size_t count, std::size_t top, Key key_of) {
  std::vector<std::invoke_result_t<Key, std::size_t>> keys;
  keys.reserve(count);
  for (std::size_t index = 0; index < count; ++index) keys.push_back(key_of(index));
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t left, std::size_t right) { return keys[right] < keys[left]; });
  order.resize(std::min(count, top));
  return order;
}

inline void write_remainder(std::size_t count, std::size_t top, std::ostream& output) {
  if (count > top) output << "  ... and " << readable(count - top) << " more (--top shows more)\n";
}

/// Empty for zero, so that a column with nothing to say disappears.
template <typename Quantity>
std::string unless_zero(Quantity quantity) {
  return quantity == Quantity{} ? std::string() : readable(quantity);
}

}  // namespace ringside::report
