// What is done with a failing run: it is saved, confirmed, tried for flakiness and shrunk. It stays the same failure
// throughout, and whatever goes wrong on the way, the best that is known of it is kept.
#pragma once

#include "hunt/schedule_store.hpp"
#include "hunt/search/campaign.hpp"

namespace ringside::hunt {

struct Failure {
  enum class Reproducibility : std::uint8_t {
    flaky,
    in_every_run,
    in_every_run_since,  ///< Earlier runs passed, and none does now.
    not_repeated,        ///< Its own schedule did not bring it back.
    not_examined,        ///< The hunt was stopped first.
  };

  RunResult run;  ///< Traced, if it came again.
  SavedRun saved;
  std::uint64_t run_number = 0;
  Reproducibility reproducibility = Reproducibility::not_examined;
  bool is_fully_shrunk = false;
  bool passes_unhunted = false;
  std::string instead;  ///< What the run that did not repeat it did.
  std::string path;     ///< Empty when nothing could be saved.
  std::vector<std::string> remarks;
};

/// After a first run that fails, this many more show whether it is flaky.
inline constexpr std::uint32_t kRunsForFlakiness = 20;

/// Throws std::runtime_error when the run shows no failure of the program's after all.
Failure examine(const Hunt& hunt, const Campaign& campaign, const Budget& budget, ScheduleStore& store);

[[noreturn]] void cannot_control(const CommandLine& command, const std::string& reason);

}  // namespace ringside::hunt
