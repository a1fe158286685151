#include "hunt/rerun.hpp"

#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hunt/gdb.hpp"
#include "hunt/runner.hpp"
#include "hunt/signature.hpp"
#include "hunt/story.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {

namespace {

RunResult follow(const SavedRun& saved, const RerunOptions& options, const StandardInput& input) {
  Runner runner(options.command, input, Runner::Output::passed_through);
  const Tracing tracing = tracing_for(saved.schedule, saved.race_address);
  return options.uses_gdb ? follow_under_gdb(runner, saved.schedule, tracing, saved.failed_program, options.breakpoints)
                          : runner.follow(saved.schedule, tracing);
}

/// Why a run that passed shows nothing about the saved failure. Empty if it may.
std::string why_nothing_was_tested(const SavedRun& saved, const RunResult& result) {
  if (result.was_skipped()) return "the program was skipped";
  if (result.outcome.misfit_step == 0) return "";
  const bool had_threads =
      std::ranges::any_of(saved.schedule.turns, [](const Turn& turn) { return raw(turn.thread) != 0; });
  if (had_threads && result.outcome.threads == 1)
    return "the saved failure has several threads, and this run started none";
  if (saved.functions.empty() || comes_to_any(result, saved.functions)) return "";
  return "no thread was seen in " + support::printable(fmt::format("{}", fmt::join(saved.functions, " or ")));
}

}  // namespace

bool rerun(const SavedRun& saved, const RerunOptions& options) {
  // gdb reads its commands from there.
  StandardInput input(!options.uses_gdb, std::chrono::milliseconds(saved.schedule.max_silence_ms));
  RunResult result = follow(saved, options, input);
  if (result.outcome.reason.data() == kNeedsInputReason && input.await_pipe()) result = follow(saved, options, input);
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
  if (const std::string reason = result.passed() ? why_nothing_was_tested(saved, result) : ""; !reason.empty())
    std::cerr << fmt::format("ringside: nothing was tested: {}. Check the command and its test filter.\n", reason);
  return result.passed();
}

}  // namespace ringside::hunt
