#include "hunt/rerun.hpp"

#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hunt/gdb.hpp"
#include "hunt/search/runner.hpp"
#include "hunt/story/phrases.hpp"
#include "hunt/story/signature.hpp"
#include "hunt/story/teller.hpp"
#include "hunt/suites/saved_test.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {

namespace {

std::string failed_line_of(const Story& story) {
  const auto failure = std::ranges::find(story.events, StoryEvent::Kind::failure, &StoryEvent::kind);
  return failure != story.events.end() ? failure->place.name : "";
}

RunResult follow(const SavedRun& saved, const RerunOptions& options, const Subject& subject,
                 const StandardInput& input) {
  Runner runner(subject, input, Runner::Output::passed_through);
  const Tracing tracing = tracing_for(saved.schedule, saved.race_address);
  return options.uses_gdb ? follow_under_gdb(runner, saved.schedule, tracing, saved.failed_program, options.breakpoints,
                                             failed_line_of(saved.story))
                          : runner.follow(saved.schedule, tracing);
}

/// Why a run that passed says nothing about the saved failure. Empty if the pass may be meaningful.
std::string why_nothing_was_tested(const SavedRun& saved, const RunResult& result) {
  if (result.was_skipped()) return "the program was skipped";
  if (result.outcome.divergence_step == 0) return "";
  const bool had_threads =
      std::ranges::any_of(saved.schedule.turns, [](const Turn& turn) { return raw(turn.thread) != 0; });
  if (had_threads && result.outcome.threads == 1)
    return "the saved failure has several threads, and this run started none";
  if (saved.functions.empty() || comes_to_any(result, saved.functions)) return "";
  return "no thread was seen in " + support::printable(fmt::format("{}", fmt::join(saved.functions, " or ")));
}

bool rerun_subject(const SavedRun& saved, const RerunOptions& options, const Subject& subject) {
  // gdb reads its commands from standard input, so a pipe there is left to gdb.
  StandardInput input(!options.uses_gdb, std::chrono::milliseconds(saved.schedule.max_silence_ms));
  RunResult result = follow(saved, options, subject, input);
  if (result.outcome.reason.data() == kNeedsInputReason && input.await_pipe())
    result = follow(saved, options, subject, input);
  const Outcome& outcome = result.outcome;
  if (outcome.verdict == Verdict::uncontrolled) {
    throw std::runtime_error(
        fmt::format("cannot control {}: {}", support::shown(subject.command.front()), why_uncontrolled(result)));
  }
  if (!saved.schedule.breakpoints.empty() && !outcome.has_set_breakpoints)
    std::cerr << "ringside: the schedule stops threads at instructions of another build; to test this one, hunt with "
                 "--from\n";
  if (outcome.divergence_step != 0) {
    std::cerr << fmt::format(
        "ringside: the program no longer fits the schedule at step {}{}; it was run on to its end\n",
        fmt::group_digits(outcome.divergence_step), where_it_diverges(result));
  }
  std::cerr << fmt::format("ringside: the program {}\n{}", headline_of(outcome),
                           result.passed() ? "" : story_of(result).text());
  if (const std::string reason = result.passed() ? why_nothing_was_tested(saved, result) : ""; !reason.empty())
    std::cerr << fmt::format("ringside: nothing was tested: {}. Check the command and its test filter.\n", reason);
  return result.passed();
}

}  // namespace

bool rerun(const SavedRun& saved, const RerunOptions& options) {
  return with_saved_test(saved.ctest_name, options.command,
                         [&](const Subject& subject) { return rerun_subject(saved, options, subject); });
}

}  // namespace ringside::hunt
