// Spends a check's budget: on every small scenario in turn, on patterned ones, on filling the structure, on random
// larger ones, and last on shrinking.
//
// The filling shows which calls reach code that no small scenario does, as when a table grows. Half of the random
// scenarios then make such a call beside other threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "linearize/completeness.hpp"
#include "linearize/trials.hpp"

namespace ringside::linearize {

struct Coverage {
  std::uint64_t scenarios = 0;
  std::uint64_t executions = 0;
  std::uint64_t work = 0;
  std::uint64_t succeeded = 0;  ///< As in a Tally.
  std::size_t most_calls = 0;   ///< Of any scenario.
  Completeness completeness;
  std::string small_calls;          ///< The calls that the small scenarios are made of.
  bool has_tried_all_pairs = true;  ///< Each pair of calls has been run on two threads.
  bool ran_out_of_time = false;
  std::optional<Counterexample> counterexample;
  std::size_t calls_before_shrinking = 0;
};

/// The caller must hold an ExplorerLock. Throws std::invalid_argument, or std::system_error if no job can start.
Coverage run_campaign(const Laws& laws, const ExploreOptions& options, Trials& trials);

}  // namespace ringside::linearize
