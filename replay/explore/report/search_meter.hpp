// The line that shows how a long search is going.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "explore/run/execution.hpp"
#include "support/progress_line.hpp"

namespace ringside::explorer {

/// Two digits of an estimate, as in "3,400" or "1.2e+15".
std::string roughly(double number);

class SearchMeter {
 public:
  /// `share` is the part of the exhaustive search that is being run, or 0 for another search.
  SearchMeter(Execution& execution, double share) : execution_(execution), share_(share) {}

  void show(std::uint64_t executions);

 private:
  using Seconds = std::chrono::duration<double>;

  Execution& execution_;
  double share_;
  support::ProgressLine line_{support::ProgressLine::Where::also_in_logs};
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<double> total_;
  // Each estimate takes a wider sample than the last, so the intervals between them grow too.
  std::size_t width_ = 100;
  Seconds next_estimate_{0.5};
};

}  // namespace ringside::explorer
