// Runs a check's search to its result, starting it over whenever it learns of choices that it lacked.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "explore/interface/check.hpp"
#include "explore/order_sites.hpp"
#include "explore/search/search.hpp"

namespace ringside::explorer {

class Searcher {
 public:
  /// Prepares the execution. The options have their seed and shard filled in.
  Searcher(Execution& execution, const Subject& subject, ExploreOptions options);
  Searcher(const Searcher&) = delete;
  Searcher& operator=(const Searcher&) = delete;
  /// After a failure, runs start from the globals' original values and leave no trace. This puts the leftovers back.
  ~Searcher() { OutsideMemory::write_back(leftovers_); }

  /// After a failure, Execution::failure() has it. `most_work` is one more bound, in Execution::work().
  Progress run(std::optional<std::uint64_t> most_work = std::nullopt);

  /// Such as "exhaustive search, shard 1/2".
  [[nodiscard]] std::string describe_search() const;
  /// Such as "complete".
  [[nodiscard]] std::string describe_stop(const Progress& progress) const;
  /// What even a finished search has left out, each as a clause that starts with a comma.
  [[nodiscard]] std::vector<std::string> caveats() const;
  /// Lines about redundant runs, and about what a search that was cut short has left. Empty for a small search.
  [[nodiscard]] std::string describe_effort(const Progress& progress) const;
  [[nodiscard]] bool is_bounded() const {
    return options_.search == ExploreOptions::Search::exhaustive && options_.max_preemptions;
  }
  [[nodiscard]] bool is_whole() const { return options_.shard->count == 1; }
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  Progress search_once(Bounds& bounds);
  bool accepts_failure();
  bool fails_from_a_fresh_start();

  Execution& execution_;
  ExploreOptions options_;
  bool uses_snapshots_;
  std::vector<std::string> accepted_;
  OutsideMemory::Bytes leftovers_;
};

/// If `sites` is given, it sees each atomic operation, and may change its memory order.
Subject subject_of(const Check& check, OrderSites* sites = nullptr);

/// Follows the plan with the tracer on.
Ending run_traced(Execution& execution, const Plan& plan);

}  // namespace ringside::explorer
