#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace ringside::analysis {

/// Adjacency lists in one array. The items of a list are numbers: usually nodes, sometimes edges.
class Adjacency {
 public:
  using Pair = std::pair<std::uint32_t, std::uint32_t>;

  /// Each list keeps the order of the pairs.
  Adjacency(std::uint32_t nodes, std::span<const Pair> pairs);

  [[nodiscard]] std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(starts_.size() - 1); }
  std::span<const std::uint32_t> operator[](std::uint32_t node) const noexcept {
    return std::span(items_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> items_;
};

/// For each node, the representative of its strongly connected component. In linear time, and with no recursion.
std::vector<std::uint32_t> strong_groups(const Adjacency& graph);

}  // namespace ringside::analysis
