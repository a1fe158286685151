// Scenarios that are too large to try with every value, and yet small enough to try every mix of operations: the
// structure is given a few items, the threads make their calls, and it is drained. Each call has the next value, so
// that an item which is lost or doubled shows. A bug such as ABA needs that size, and is then found with any seed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "linearize/scenario.hpp"

namespace ringside::linearize {

class PatternedScenarios {
 public:
  PatternedScenarios(const Laws& laws, std::uint64_t seed);

  std::optional<Scenario> next();

 private:
  /// The number of calls of each thread.
  using Shape = std::vector<std::size_t>;

  void add_shapes(Shape& shape, std::size_t calls_left);
  bool advance();
  [[nodiscard]] bool has_threads_in_order() const;
  [[nodiscard]] Scenario make() const;

  const Laws& laws_;
  std::vector<std::vector<Call>> variants_;  ///< For each operation, its call with each value.
  std::vector<std::size_t> fillers_;         ///< The operations that may put an item in.
  std::vector<Shape> shapes_;                ///< The shapes left to try, with the current one last.
  std::vector<std::size_t> word_;            ///< The operation of each concurrent call.
  std::size_t start_ = 0;                    ///< Which filler is called before the threads start, and how often.
};

}  // namespace ringside::linearize
