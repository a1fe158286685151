// What happens to a failing run: it is saved, confirmed, tested for flakiness and shrunk. Only runs with the same
// failure count. If a stage goes wrong, the best result so far is kept.
#pragma once

#include "hunt/schedule_store.hpp"
#include "hunt/search/campaign.hpp"

namespace ringside::hunt {

struct Failure {
  enum class Reproducibility : std::uint8_t {
    flaky,
    in_every_run,
    in_every_run_since,  ///< Earlier runs passed, and none does now.
    not_repeated,        ///< Its own schedule did not reproduce it.
    not_examined,        ///< The hunt was stopped first.
  };

  RunResult run;  ///< Traced, if the failure was reproduced.
  SavedRun saved;
  std::uint64_t run_number = 0;
  Reproducibility reproducibility = Reproducibility::not_examined;
  bool is_fully_shrunk = false;
  bool passes_unhunted = false;
  std::string instead;  ///< For `not_repeated`: what the rerun did instead.
  std::string path;     ///< Empty when nothing could be saved.
  std::vector<std::string> remarks;
};

/// If the very first run fails, this many more runs show whether the failure is flaky.
inline constexpr std::uint32_t kRunsForFlakiness = 20;

/// Throws std::runtime_error if the failure turns out not to be the program's.
Failure examine(const Hunt& hunt, const Campaign& campaign, const Budget& budget, ScheduleStore& store);

[[noreturn]] void cannot_control(const CommandLine& command, const std::string& reason);

}  // namespace ringside::hunt
