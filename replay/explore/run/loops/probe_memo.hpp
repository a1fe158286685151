// Remembers the long probes, each with all that the loop read, so that the same loop in the same state is not probed
// twice. It only saves time: a verdict is the same whichever executions ran before, and so the same in every shard.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

class ProbeMemo {
 public:
  struct Input {
    Address address;
    std::string bytes;
  };

  void clear() { spins_.clear(); }

  /// `key` is a hash of the loop's operations and of the thread's state outside memory. The inputs are in the order
  /// in which they were first touched, so that each is compared only if the loop would touch it again.
  void add(std::uint64_t key, std::vector<Input> inputs) {
    if (inputs.size() <= kMostInputs && spins_.size() < kMostSpins) spins_.emplace(key, std::move(inputs));
  }

  [[nodiscard]] bool has(std::uint64_t key) const {
    const auto is_unchanged = [](const Input& input) {
      return std::memcmp(pointer_to(input.address), input.bytes.data(), input.bytes.size()) == 0;
    };
    const auto [first, last] = spins_.equal_range(key);
    return std::any_of(first, last, [&](const auto& spin) { return std::ranges::all_of(spin.second, is_unchanged); });
  }

 private:
  static constexpr std::size_t kMostInputs = 4096;
  static constexpr std::size_t kMostSpins = 4096;

  std::unordered_multimap<std::uint64_t, std::vector<Input>> spins_;
};

}  // namespace ringside::explorer
