// Up to what size the small scenarios were all explored to their end.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "linearize/scenario.hpp"

namespace ringside::linearize {

class Completeness {
 public:
  Completeness() { first_gaps_.fill(kNoGap); }

  /// Takes the small scenarios in their order.
  void note(const Scenario& scenario, bool is_complete);
  /// Notes that this scenario and all later ones are not explored.
  void stop_at(const Scenario& scenario);

  /// Whether a scenario of so many threads, or fewer, is incomplete.
  [[nodiscard]] bool has_gap(Part threads = kMostThreads) const { return first_gaps_[threads] != kNoGap; }
  /// Such as "5 calls on 2 threads, and 3 on 3". Empty if there is no such size.
  [[nodiscard]] std::string describe() const;

 private:
  static constexpr std::size_t kNoGap = SIZE_MAX;

  void note_gap(Part threads, std::size_t calls);

  /// For each number of threads, the fewest calls in an incomplete scenario with no more threads than that.
  std::array<std::size_t, kMostThreads + 1> first_gaps_{};
  Part most_threads_ = 0;
  std::size_t most_calls_ = 0;
};

}  // namespace ringside::linearize
