#include "hunt/rerun.hpp"

#include <iostream>

#include <fmt/format.h>

#include "hunt/gdb.hpp"
#include "hunt/runner.hpp"
#include "hunt/story.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {

bool rerun(const SavedRun& saved, const RerunOptions& options) {
  Runner runner(options.command, Runner::Output::passed_through);
  const Tracing tracing = tracing_for(saved.schedule, saved.race_address);
  const RunResult result =
      options.uses_gdb ? follow_under_gdb(runner, saved.schedule, tracing, saved.failed_program, options.breakpoints)
                       : runner.follow(saved.schedule, tracing);
  const Outcome& outcome = result.outcome;
  if (outcome.verdict == Verdict::uncontrolled) {
    throw std::runtime_error(
        fmt::format("cannot control {}: {}", support::shown(options.command.front()), why_uncontrolled(result)));
  }
  if (outcome.misfit_step != 0) {
    std::cerr << fmt::format(
        "ringside: the program no longer fits the schedule at step {}{}; it was run on to its end\n",
        fmt::group_digits(outcome.misfit_step), where_it_parts(result));
  }
  std::cerr << fmt::format("ringside: the program {}\n{}", headline_of(outcome),
                           result.passed() ? "" : story_of(result).text);
  return result.passed();
}

}  // namespace ringside::hunt
