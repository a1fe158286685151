// Forked jobs that try the coming scenarios, each taking every Nth. Their tallies are read in order, so what the check
// says does not depend on how many there are.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "explore/interface/child.hpp"
#include "linearize/trials.hpp"

namespace ringside::linearize {

using ScenarioSource = std::function<std::optional<Scenario>()>;

class Lookahead {
 public:
  /// Each job goes on from here with its own copy of the process. Throws std::system_error.
  Lookahead(const ScenarioSource& source, const std::function<Tally(const Scenario&)>& run, std::uint32_t jobs);

  /// The tally of the source's next scenario. Nothing if its job has died, or if the scenario changes the Trials: the
  /// caller must then run the scenario itself.
  std::optional<Tally> next();

 private:
  std::deque<explorer::Child> children_;
  std::uint64_t taken_ = 0;
};

}  // namespace ringside::linearize
