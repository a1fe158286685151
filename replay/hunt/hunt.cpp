#include "hunt/hunt.hpp"

#include <sys/personality.h>

#include <csignal>
#include <iostream>

#include <fmt/format.h>

#include "hunt/examination.hpp"
#include "support/json_writer.hpp"
#include "support/progress_line.hpp"
#include "support/shell.hpp"
#include "support/terminal.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

constexpr double kDefaultSeconds = 60;
constexpr std::size_t kOutputLinesShown = 60;

bool can_fix_addresses() {
  const unsigned long usual = static_cast<unsigned long>(personality(0xFFFF'FFFF));
  return personality(usual | ADDR_NO_RANDOMIZE) >= 0 && personality(usual) >= 0;
}

/// What the runs could not show.
std::vector<std::string> blind_spots(const HuntOptions& options, const Campaign& campaign) {
  std::vector<std::string> spots;
  const auto add_if = [&](bool holds, std::string text) {
    if (holds) spots.push_back(std::move(text));
  };
  add_if(campaign.most_threads == 1, "The program started no thread, so there was only one schedule.");
  add_if(
      !campaign.is_instrumented,
      "Threads were switched at calls only. Atomics, data races and stale reads need a build with -fsanitize=thread.");
  add_if(campaign.is_instrumented,
         "Atomics and races in code that was compiled without -fsanitize=thread were not seen.");
  add_if(campaign.is_instrumented && !options.has_stale_reads, "No load read a stale value.");
  add_if(campaign.racing_instructions != 0,
         fmt::format("Data races were allowed, at {}.", support::counted(campaign.racing_instructions, "instruction")));
  add_if(campaign.was_hurried, "The clock was put forward while threads were busy, so timed loops did fewer rounds.");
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

/// A run that has gone on for far longer than any that ended may be one that never does. Then the hunt has not passed.
void require_ordinary_cut(const HuntOptions& options, const Campaign& campaign) {
  if (campaign.runs == 0)
    throw std::runtime_error(Budget::interruption() != 0 ? "interrupted before any run had ended"
                                                         : "no run ended in the time given; raise --seconds");
  for (const CutOffRun& run : campaign.cut_off) {
    const bool keeps_waking = (run.so_far.now - std::chrono::minutes(1)) / 100 > campaign.longest_time &&
                              run.so_far.effort > 10 * campaign.longest_effort;
    if (!keeps_waking && run.so_far.effort <= options.max_steps) continue;
    throw std::runtime_error(fmt::format(
        "run {} was cut off after {} and {} of simulated time, far more than any of the {} that passed. It may hang: "
        "to see, hunt with --runs {} --max-steps {}",
        fmt::group_digits(run.number), support::counted(run.so_far.steps, "step"),
        support::counted(static_cast<std::uint64_t>(run.so_far.now / std::chrono::seconds(1)), "second"),
        fmt::group_digits(campaign.runs), run.number, std::max<std::uint64_t>(10 * campaign.longest_effort, 100'000)));
  }
}

void show_output(std::string_view output, std::ostream& stream) {
  if (output.empty()) return;
  // The map of shadow memory at the end of AddressSanitizer's report would push the rest out.
  output = output.substr(0, output.rfind("Shadow bytes around the buggy address:"));
  std::size_t start = output.size() - 1;
  for (std::size_t lines = 0; lines < kOutputLinesShown && start != 0 && start != std::string_view::npos; ++lines)
    start = output.rfind('\n', start - 1);
  const bool is_cut = start != 0 && start != std::string_view::npos;
  stream << support::styled(is_cut ? "The end of its output:" : "Its output:", support::Style::heading, stream) << '\n'
         << output.substr(is_cut ? start + 1 : 0) << (output.ends_with('\n') ? "\n" : "\n\n");
}

std::string standing_of(const Failure& failure) {
  switch (failure.standing) {
    case Failure::Standing::flaky:
      return fmt::format(
          "It is flaky, and fails with {}{}:", support::counted(failure.schedule.preemptions(), "preemption"),
          failure.is_fully_shrunk ? "" : " (shrinking stopped early)");
    case Failure::Standing::in_every_run:
      return failure.passes_unhunted ? fmt::format(
                                           "It fails in all {} hunted runs that were tried, but it passed one plain "
                                           "run, so the hunt may be the cause.",
                                           kRunsForFlakiness + 2)
                                     : fmt::format(
                                           "It is not flaky: it fails in every run, all {} that were tried, and it did "
                                           "not pass a plain run.",
                                           kRunsForFlakiness + 2);
    case Failure::Standing::in_every_run_since:
      return "Earlier runs passed, and every run fails now. One of them has probably left something behind.";
    case Failure::Standing::not_repeated:
      return fmt::format(
          "It is not shrunk: under the same schedule it then {}\nThe failed run may have left something behind, such "
          "as a file. Remove that before you rerun it.",
          failure.instead);
    default: return "The hunt was stopped before it could confirm and shrink it.";
  }
}

void tell_failure(const HuntOptions& options, const Campaign& campaign, const Failure& failure,
                  const ScheduleStore& store, std::ostream& stream) {
  show_output(failure.run.output, stream);
  stream << support::styled("FAILED", support::Style::bad, stream)
         << fmt::format(" in run {}: the program {}.\n", fmt::group_digits(campaign.runs),
                        headline_of(failure.run.outcome));
  if (failure.run.outcome.verdict == Verdict::exit || failure.run.outcome.verdict == Verdict::signal)
    stream << "  " << failure.message << '\n';
  stream << standing_of(failure) << '\n' << failure.story.text;
  if (failure.run.outcome.has_kept_others_waiting) {
    stream << "A thread computed for long with no call while another was due to run. Linux would have switched between "
              "them,\nand the hunt cannot, so the hunt may be the cause. A build with -fsanitize=thread would tell.\n";
  }
  for (const std::string& remark : store.remarks()) stream << remark << '\n';
  if (store.path().empty()) return;
  std::string command =
      fmt::format("{} rerun {} --", support::program_word("ringside"), support::shell_word(store.path()));
  for (const std::string& word : options.command) command += ' ' + support::shell_word(word);
  stream << "Run it again with:\n  " << command << '\n';
}

void tell_pass(const HuntOptions& options, const Campaign& campaign) {
  if (campaign.skipped_runs == campaign.runs) {
    std::cout << fmt::format("skipped: the program exited with status 77 in {}, so nothing was tested\n",
                             campaign.runs == 1 ? "its run" : "each run");
    return;
  }
  std::cout << (Budget::interruption() != 0 ? "interrupted, with no failure"
                                            : support::styled("passed", support::Style::good, std::cout))
            << fmt::format(": {} in {}, with up to {} and {}; seed {}\n", support::counted(campaign.runs, "run"),
                           support::counted(campaign.orders, "distinct order"),
                           support::counted(campaign.most_threads, "thread"),
                           support::counted(campaign.most_steps, "step"), options.seed);
  for (const std::string& spot : blind_spots(options, campaign)) std::cout << "  " << spot << '\n';
}

void write_json(const HuntOptions& options, const Campaign& campaign, const Failure* failure, const std::string& path) {
  support::JsonWriter json(std::cout);
  json.object([&] {
    json.member("runs", campaign.runs);
    json.member("orders", campaign.orders);
    json.member("skipped", campaign.skipped_runs);
    json.member("interrupted", Budget::interruption() != 0);
    json.member("seed", options.seed);
    json.array("unseen", blind_spots(options, campaign), [&](const std::string& spot) { json.value(spot); });
    if (failure == nullptr) return json.member("failure", std::optional<int>());
    json.key("failure").object([&] {
      json.member("kind", kVerdictNames[raw(failure->run.outcome.verdict)]);
      json.member("message", failure->message);
      json.member("run", campaign.runs);
      json.member("preemptions", failure->schedule.preemptions());
      json.member("file", path.empty() ? std::nullopt : std::optional(path));
      json.member("flaky", failure->standing == Failure::Standing::flaky);
      json.member("repeats", failure->standing != Failure::Standing::not_repeated &&
                                 failure->standing != Failure::Standing::not_examined);
      json.member("delay_ns", failure->run.outcome.delay.count());
    });
  });
  std::cout << '\n';
}

}  // namespace

bool hunt(const HuntOptions& options) {
  ScheduleStore store(options);
  StandardInput input(true, std::chrono::milliseconds(setting_of(options).max_silence_ms));
  const Budget budget(options.runs ? options.seconds : options.seconds.value_or(kDefaultSeconds),
                      options.seconds.has_value());
  support::ProgressLine progress_line;
  const support::Progress progress = progress_line.callback();
  const Hunt shared{options, input, budget, progress};
  Campaign campaign = run_campaign(shared);
  if (campaign.failure && campaign.failure->outcome.reason.data() == kNeedsInputReason && input.await_pipe())
    campaign = run_campaign(shared);
  progress_line.wipe();
  if (!campaign.failure) {
    require_ordinary_cut(options, campaign);
    options.json ? write_json(options, campaign, nullptr, "") : tell_pass(options, campaign);
    // The caller must not take a hunt that was ended for one that passed.
    if (Budget::interruption() != 0) std::cout.flush(), std::raise(Budget::interruption());
    return true;
  }
  if (campaign.failure->outcome.verdict == Verdict::uncontrolled)
    cannot_control(options.command, why_uncontrolled(*campaign.failure));
  const Failure failure = examine(shared, campaign, store);
  progress_line.wipe();
  tell_failure(options, campaign, failure, store, options.json ? std::cerr : std::cout);
  if (options.json) write_json(options, campaign, &failure, store.path());
  return false;
}

}  // namespace ringside::hunt
