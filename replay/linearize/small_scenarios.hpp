// Every scenario within the sizes, with two values for each argument, from the fewest calls and threads up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "linearize/scenario.hpp"

namespace ringside::linearize {

/// The first `count` distinct values as the generator's size grows. Arguments with the same generator get the same
/// values. Throws std::invalid_argument if the generator gives none.
std::vector<Argument> smallest_values(const AnyOperation& operation, const detail::AnyGenerator& generator,
                                      std::uint64_t seed, std::size_t count);

class SmallScenarios {
 public:
  /// Throws std::invalid_argument if a generator gives no value.
  SmallScenarios(const Laws& laws, std::uint64_t seed);

  std::optional<Scenario> next();
  /// Such as "push(1 or 2), pop()".
  [[nodiscard]] const std::string& describe_calls() const { return description_; }

 private:
  /// The part of each call.
  using Shape = std::vector<Part>;

  void add_calls(const AnyOperation& operation, std::uint64_t seed);
  void list_shapes();
  void add_shapes(Shape& threads, std::size_t longest);
  bool advance();
  [[nodiscard]] bool has_threads_in_order() const;

  const Laws& laws_;
  std::vector<Call> alphabet_;
  std::string description_;
  std::vector<Shape> shapes_;      ///< The shapes of the current size that are left to try, with the current one last.
  std::vector<std::size_t> word_;  ///< For each call, its place in the alphabet.
};

}  // namespace ringside::linearize
