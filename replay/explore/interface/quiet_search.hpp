// A search that neither shrinks its failure nor reports it, for a caller that makes many. The caller must hold an
// ExplorerLock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "explore/interface/check.hpp"

namespace ringside::explorer {

struct Findings {
  std::uint64_t executions = 0;
  std::optional<Verdict> failure;
  bool is_complete = false;
  bool ran_out_of_time = false;
  std::size_t threads = 0;  ///< Of the last execution.
  std::vector<std::string> warnings;
  /// What even a complete search has left out, each as a clause that starts with a comma.
  std::vector<std::string> caveats;
  bool runs_unseen_code = false;
  bool cut_a_long_loop = false;
  std::string carry_over;  ///< A note on a variable that keeps its value from one execution to the next, or empty.
  RacySites racy_sites;
};

Findings search_quietly(const Check& check, std::optional<std::uint64_t> most_work);

/// The cost of all searches so far. It grows roughly with their running time, but is the same on every machine.
std::uint64_t work_done();

/// How many of the check's accesses to memory have been reached, since they were last forgotten.
std::uint32_t reached_accesses();
void forget_reached_accesses();

}  // namespace ringside::explorer
