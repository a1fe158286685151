// The search itself: many runs, on several runners, with a result that does not depend on how many there are.
#pragma once

#include <cstdint>
#include <optional>

#include "hunt/budget.hpp"
#include "hunt/options.hpp"
#include "hunt/run_result.hpp"
#include "hunt/standard_input.hpp"
#include "support/progress.hpp"

namespace ringside::hunt {

/// What all parts of one hunt share.
struct Hunt {
  const HuntOptions& options;
  const StandardInput& input;
  const Budget& budget;
  const support::Progress& progress;
};

/// A run that was under way when the search ended.
struct CutOffRun {
  std::uint64_t number;  ///< From 1.
  Outcome so_far;
};

struct Campaign {
  std::uint64_t runs = 0;  ///< With the failing one.
  std::uint64_t skipped_runs = 0;
  std::uint64_t orders = 0;
  SimulatedTime longest_time{};
  std::uint64_t longest_effort = 0;  ///< Of the runs that passed.
  std::uint64_t most_steps = 0;
  std::uint32_t most_threads = 0;
  bool is_instrumented = false;
  bool was_hurried = false;
  bool reads_cycle_counter = false;
  bool has_outside_peer = false;
  std::size_t racing_instructions = 0;
  std::vector<CutOffRun> cut_off;
  /// The first run that did not pass.
  std::optional<RunResult> failure;
};

Campaign run_campaign(const Hunt& hunt);

/// What a hunt with these options starts from.
Schedule setting_of(const HuntOptions& options);
/// Gives a run its own random numbers, and its own point in the second to start at.
void vary_by_seed(Conditions& conditions, std::uint64_t seed);

}  // namespace ringside::hunt
