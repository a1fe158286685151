// The search itself: many runs, on several runners in parallel. The result does not depend on the number of runners.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "hunt/options.hpp"
#include "hunt/run_result.hpp"
#include "hunt/search/budget.hpp"
#include "hunt/search/earlier_failure.hpp"
#include "hunt/search/standard_input.hpp"
#include "hunt/subject.hpp"
#include "support/progress.hpp"

namespace ringside::hunt {

/// What all parts of one hunt share.
struct Hunt {
  const HuntOptions& options;
  const Subject& subject;
  const StandardInput& input;
  const support::Progress& progress;
  EarlierFailure* earlier_failure = nullptr;
};

/// A run that was under way when the search ended.
struct CutOffRun {
  std::uint64_t number;  ///< From 1.
  Outcome so_far;
};

struct Campaign {
  /// How many runs are worth making in total, judged by how recently a run showed a new order.
  [[nodiscard]] std::uint64_t useful_runs() const noexcept;

  std::uint64_t runs = 0;  ///< Includes the failing run.
  std::uint64_t skipped_runs = 0;
  std::uint64_t orders = 0;
  std::uint64_t last_new_order = 0;  ///< The last run that had a new order, counted from 1.
  /// The last run that had a new set of site pairs. Unlike the order, that set is the same if a loop only runs longer.
  std::uint64_t last_new_shape = 0;
  SimulatedTime longest_time{};
  std::uint64_t longest_effort = 0;  ///< Of the runs that passed.
  std::uint64_t most_steps = 0;
  std::uint64_t most_sites = 0;
  std::uint32_t most_threads = 0;
  bool is_instrumented = false;
  bool was_fast_forwarded = false;
  bool reads_cycle_counter = false;
  bool has_outside_peer = false;
  bool had_choices = false;
  bool has_unwritable_code = false;
  std::size_t learnt_instructions = 0;
  std::size_t racing_instructions = 0;
  std::vector<CutOffRun> cut_off;
  /// The first run that did not pass.
  std::optional<RunResult> failure;
};

/// When one call of Search::run() stops. A later call can resume the search.
struct SearchLimits {
  std::uint64_t runs = 0;  ///< The total, including the runs of earlier calls.
  const Budget& budget;    ///< When it is over, the runs that are under way are cut off.
  std::chrono::steady_clock::time_point last_start = std::chrono::steady_clock::time_point::max();
  bool stops_when_nothing_is_new = false;
};

class Search {
 public:
  explicit Search(const Hunt& hunt);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search();

  /// Goes on from where it stopped. It makes at least one run, unless the budget ends first.
  const Campaign& run(const SearchLimits& limits);

 private:
  class Coordinator;
  std::unique_ptr<Coordinator> coordinator_;
};

inline constexpr std::uint64_t kDefaultRuns = 10'000;
inline constexpr double kDefaultSeconds = 60;

/// The *setting* of a hunt: a schedule with its conditions filled in from the options, and no turns.
Schedule setting_of(const HuntOptions& options);
/// Gives a run its own random numbers, and its own fraction of a second in its start time.
void vary_by_seed(Conditions& conditions, std::uint64_t seed);

}  // namespace ringside::hunt
