#include "hunt/conclusion.hpp"

#include <sys/personality.h>

#include <csignal>
#include <iostream>

#include <fmt/format.h>

#include "support/shell.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

constexpr std::size_t kOutputLinesShown = 60;

bool can_fix_addresses() {
  const unsigned long usual = static_cast<unsigned long>(personality(0xFFFF'FFFF));
  return personality(usual | ADDR_NO_RANDOMIZE) >= 0 && personality(usual) >= 0;
}

}  // namespace

std::vector<std::string> blind_spots(const HuntOptions& options, const Campaign& campaign) {
  std::vector<std::string> spots;
  const auto add_if = [&](bool holds, std::string text) {
    if (holds) spots.push_back(std::move(text));
  };
  add_if(campaign.most_threads == 1, "The program started no thread, so there was only one schedule.");
  const bool has_breakpoints = options.steps_at_instructions && !campaign.has_unwritable_code;
  add_if(!campaign.is_instrumented && !has_breakpoints,
         fmt::format("Threads were switched at calls only{}. Atomics, data races and stale reads need a build with "
                     "-fsanitize=thread.",
                     campaign.has_unwritable_code ? ", since the program's code could not be given breakpoints" : ""));
  add_if(!campaign.is_instrumented && has_breakpoints && campaign.most_threads > 1,
         "Threads were switched at calls, and at the locked or racing instructions that sampling found, but not inside "
         "the C "
         "library or in generated code. Stale reads, and races that did no harm, show only with -fsanitize=thread.");
  add_if(!options.has_spurious_faults, "No wait woke spuriously, and no weak compare-exchange failed spuriously.");
  add_if(campaign.is_instrumented,
         "Atomics and races in code that was compiled without -fsanitize=thread were not seen.");
  add_if(campaign.is_instrumented && !options.has_stale_reads, "No load read a stale value.");
  add_if(campaign.racing_instructions != 0,
         fmt::format("Data races were allowed, at {}.", support::counted(campaign.racing_instructions, "instruction")));
  add_if(campaign.was_fast_forwarded,
         "The clock was put forward while threads were busy, so timed loops did fewer rounds.");
  add_if(campaign.reads_cycle_counter, "The cycle counter (rdtsc) was read, and answered from the simulated clock.");
  add_if(campaign.has_outside_peer, "The program talked to a peer outside the hunt, which was not scheduled.");
  add_if(campaign.skipped_runs != 0, fmt::format("The program was skipped, with status 77, in {}.",
                                                 support::counted(campaign.skipped_runs, "run")));
  for (const CutOffRun& run : campaign.cut_off) {
    add_if(!campaign.failure, fmt::format("Run {} was cut off after {}, so it has no verdict.",
                                          fmt::group_digits(run.number), support::counted(run.so_far.steps, "step")));
  }
  add_if(!can_fix_addresses(),
         "This system would not turn address randomisation off, so the addresses of code and of global variables "
         "differ between hunts and reruns.");
  return spots;
}

std::optional<std::string> why_no_verdict(const HuntOptions& options, const Campaign& campaign) {
  if (campaign.runs == 0)
    return Budget::interruption() != 0 ? "interrupted before any run had ended"
                                       : "no run ended in the time given; raise --seconds";
  for (const CutOffRun& run : campaign.cut_off) {
    const bool keeps_waking = (run.so_far.now - std::chrono::minutes(1)) / 100 > campaign.longest_time &&
                              run.so_far.effort > 10 * campaign.longest_effort;
    if (!keeps_waking && run.so_far.effort <= options.max_steps) continue;
    return fmt::format(
        "run {} was cut off after {} and {} of simulated time, far more than any of the {} that passed. It may hang: "
        "to see, hunt with --runs {} --max-steps {}",
        fmt::group_digits(run.number), support::counted(run.so_far.steps, "step"),
        support::counted(static_cast<std::uint64_t>(run.so_far.now / std::chrono::seconds(1)), "second"),
        fmt::group_digits(campaign.runs), run.number, std::max<std::uint64_t>(10 * campaign.longest_effort, 100'000));
  }
  return std::nullopt;
}

std::string reproducibility_of(const Failure& failure) {
  switch (failure.reproducibility) {
    case Failure::Reproducibility::flaky:
      return fmt::format(
          "It is flaky, and fails with {}{}:", support::counted(failure.saved.schedule.preemptions(), "preemption"),
          failure.is_fully_shrunk ? "" : " (shrinking stopped early)");
    case Failure::Reproducibility::in_every_run:
      return failure.passes_unhunted ? fmt::format(
                                           "It fails in all {} hunted runs that were tried, but it passed one plain "
                                           "run, so the hunt may be the cause.",
                                           kRunsForFlakiness + 2)
                                     : fmt::format(
                                           "It is not flaky: it fails in every run, all {} that were tried, and it did "
                                           "not pass a plain run.",
                                           kRunsForFlakiness + 2);
    case Failure::Reproducibility::in_every_run_since:
      return "Earlier runs passed, and every run fails now. One of them has probably left something behind.";
    case Failure::Reproducibility::not_repeated:
      return fmt::format(
          "It is not shrunk: under the same schedule it then {}\nThe failed run may have left something behind, such "
          "as a file. Remove that before you rerun it.",
          failure.instead);
    default: return "The hunt was stopped before it could confirm and shrink it.";
  }
}

std::string_view end_of_output(std::string_view output) {
  // The map of shadow memory at the end of AddressSanitizer's report would push the rest out.
  output = output.substr(0, output.rfind("Shadow bytes around the buggy address:"));
  std::size_t start = output.size() - 1;
  for (std::size_t lines = 0; lines < kOutputLinesShown && start != 0 && start != std::string_view::npos; ++lines)
    start = output.rfind('\n', start - 1);
  return output.substr(start == 0 || start == std::string_view::npos ? 0 : start + 1);
}

std::string rerun_command(const std::string& path, const CommandLine& command) {
  std::string text = fmt::format("{} rerun {} --", support::program_word("ringside"), support::shell_word(path));
  for (const std::string& word : command) text += ' ' + support::shell_word(word);
  return text;
}

void write_failure_members(const Failure& failure, support::JsonWriter& json) {
  json.member("kind", kVerdictNames[raw(failure.saved.verdict)]);
  json.member("message", failure.saved.message);
  json.member("run", failure.run_number);
  json.member("preemptions", failure.saved.schedule.preemptions());
  json.member("file", failure.path.empty() ? std::nullopt : std::optional(failure.path));
  json.member("flaky", failure.reproducibility == Failure::Reproducibility::flaky);
  json.member("repeats", failure.reproducibility != Failure::Reproducibility::not_repeated &&
                             failure.reproducibility != Failure::Reproducibility::not_examined);
  json.member("delay_ns", failure.run.outcome.delay.count());
  failure.saved.story.write_members(json);
}

void end_if_interrupted() {
  if (Budget::interruption() != 0) std::cout.flush(), std::raise(Budget::interruption());
}

}  // namespace ringside::hunt
