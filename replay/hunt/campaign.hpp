// The search itself: many runs, on several runners, with a result that does not depend on how many there are.
#pragma once

#include <cstdint>
#include <optional>

#include "hunt/options.hpp"
#include "hunt/run_result.hpp"
#include "support/progress.hpp"

namespace ringside::hunt {

struct Campaign {
  std::uint64_t runs = 0;  ///< With the failing one.
  std::uint64_t orders = 0;
  std::uint64_t longest_effort = 0;  ///< Of the runs that passed.
  std::uint64_t most_steps = 0;
  std::uint32_t most_threads = 0;
  bool is_instrumented = false;
  bool was_hurried = false;
  bool reads_cycle_counter = false;
  bool has_outside_peer = false;
  std::size_t racing_instructions = 0;
  /// The first run that did not pass.
  std::optional<RunResult> failure;
};

Campaign run_campaign(const HuntOptions& options, const support::Progress& progress);

/// What a hunt with these options starts from.
Schedule setting_of(const HuntOptions& options);
/// Gives a run its own random numbers, and its own point in the second to start at.
void vary_by_seed(Conditions& conditions, std::uint64_t seed);

}  // namespace ringside::hunt
