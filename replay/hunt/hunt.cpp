#include "hunt/hunt.hpp"

#include <sys/personality.h>

#include <filesystem>
#include <iostream>

#include <fmt/format.h>

#include "hunt/campaign.hpp"
#include "hunt/planner.hpp"
#include "hunt/saved_run.hpp"
#include "hunt/shrinker.hpp"
#include "hunt/story.hpp"
#include "support/environment.hpp"
#include "support/json_writer.hpp"
#include "support/output_file.hpp"
#include "support/progress_line.hpp"
#include "support/shell.hpp"
#include "support/terminal.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

/// After a first run that fails, this many more show whether it is flaky.
constexpr std::uint32_t kRunsForFlakiness = 20;
constexpr std::size_t kOutputLinesShown = 60;

[[noreturn]] void cannot_control(const HuntOptions& options, const std::string& reason) {
  throw std::runtime_error(fmt::format("cannot control {}: {}", support::shown(options.command.front()), reason));
}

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
  add_if(!can_fix_addresses(),
         "This system would not turn address randomisation off, so the addresses of code and of global variables "
         "differ between hunts and reruns.");
  return spots;
}

struct Failure {
  RunResult traced;
  Shrunk shrunk;
  bool is_flaky = false;
  std::string path;
};

/// Makes sure of a failure, and shrinks and saves it.
class Examination {
 public:
  Examination(const HuntOptions& options, const Campaign& campaign, const support::Progress& progress)
      : options_(options), campaign_(campaign), progress_(progress), found_(*campaign.failure) {}

  Failure examine() {
    Schedule schedule = found_.taken;
    const bool is_endless = found_.outcome.verdict == Verdict::hang && found_.outcome.effort > options_.max_steps;
    // A hang is looked for with a lower limit, and in the end confirmed with the real one.
    if (is_endless)
      schedule.conditions.max_steps = std::min(options_.max_steps, 1'000'000 + 8 * campaign_.longest_effort);
    if (!is_endless) require_repeat(schedule, found_);
    Failure failure{.is_flaky = campaign_.runs > 1 || ever_passes(schedule), .path = output_path()};
    if (!is_endless) save(failure.path, schedule, found_, {});

    failure.shrunk = shrink(runner_, schedule, found_.outcome, progress_);
    failure.shrunk.schedule.conditions = found_.taken.conditions;
    failure.traced = trace(failure.shrunk.schedule);
    if (!failure.traced.fails_like(found_.outcome)) {
      failure.shrunk = {found_.taken, true};
      failure.traced = trace(found_.taken);
    }
    if (!failure.traced.fails_like(found_.outcome)) refuse_unrepeated(found_, failure.traced);
    if (!is_endless) require_repeat(failure.shrunk.schedule, failure.traced);
    if (is_endless && !failure.is_flaky) require_idle(failure.traced);
    return failure;
  }

  void save(const std::string& path, const Schedule& schedule, const RunResult& result, const Story& story) const {
    const Outcome& outcome = result.outcome;
    const SavedRun saved{schedule,
                         outcome.verdict,
                         outcome.failed_program,
                         outcome.race.address,
                         fmt::format("The program {}.\n{}", headline_of(outcome), story.text),
                         story.turn_comments};
    support::write_file(path, [&](std::ostream& output) { write_saved_run(saved, output); });
  }

 private:
  [[nodiscard]] std::string output_path() const {
    if (options_.output.empty()) {
      const std::string program = std::filesystem::path(options_.command.front()).filename().string();
      const std::string shard = options_.shard.count == 1 ? "" : fmt::format("-shard{}", options_.shard.index);
      return std::filesystem::proximate(support::failure_path(program + shard + ".schedule")).string();
    }
    std::filesystem::create_directories(std::filesystem::absolute(options_.output).parent_path());
    return options_.output;
  }

  /// Which address a race is on, and how many turns there are, shows only in a run.
  RunResult trace(const Schedule& schedule) {
    if (found_.outcome.verdict != Verdict::data_race) return runner_.follow(schedule, tracing_for(schedule, 0));
    return runner_.follow(schedule, tracing_for(schedule, runner_.follow(schedule).outcome.race.address));
  }

  void require_repeat(const Schedule& schedule, const RunResult& first) {
    const RunResult again = runner_.follow(schedule);
    if (!again.fails_like(first.outcome)) refuse_unrepeated(first, again);
  }

  [[noreturn]] void refuse_unrepeated(const RunResult& first, const RunResult& again) {
    if (again.outcome.verdict == Verdict::uncontrolled) cannot_control(options_, why_uncontrolled(again));
    const RunResult traced = runner_.follow(first.taken, tracing_for(first.taken, 0));
    std::cerr << first.output.substr(first.output.size() - std::min<std::size_t>(first.output.size(), 2000));
    cannot_control(options_,
                   fmt::format("in run {} it {}, and under the same schedule it did not do so again{}. Something else "
                               "differs between runs: files, ports, process ids, a peer outside{}",
                               campaign_.runs, headline_of(first.outcome), where_it_parts(traced),
                               options_.jobs > 1 ? ", or the other jobs' runs (try -j 1)" : ""));
  }

  /// With no run that ends to compare it with, only a program that mostly waits can be said to hang.
  void require_idle(const RunResult& traced) const {
    if (traced.outcome.waiting_effort >= traced.outcome.effort / 32) return;
    cannot_control(options_, fmt::format("no run ended within {} steps; if it needs more, raise --max-steps\n{}",
                                         fmt::group_digits(options_.max_steps), story_of(traced).text));
  }

  bool ever_passes(Schedule setting) {
    setting.turns.clear();
    setting.choices.clear();
    if (runner_.follow(setting).passed()) return true;
    Planner planner(~options_.seed, false);
    for (std::uint32_t run = 0; run < kRunsForFlakiness; ++run) {
      const Plan plan = planner.next_plan();
      vary_by_seed(setting.conditions, plan.seed);
      const RunResult result = runner_.search(setting, plan);
      if (result.passed()) return true;
      planner.learn(plan, result);
    }
    return false;
  }

  const HuntOptions& options_;
  const Campaign& campaign_;
  const support::Progress& progress_;
  const RunResult& found_;
  Runner runner_{options_.command, Runner::Output::kept};
};

void show_output(std::string_view output, std::ostream& stream) {
  if (output.empty()) return;
  std::size_t start = output.size() - 1;
  for (std::size_t lines = 0; lines < kOutputLinesShown && start != 0 && start != std::string_view::npos; ++lines)
    start = output.rfind('\n', start - 1);
  const bool is_cut = start != 0 && start != std::string_view::npos;
  stream << support::styled(is_cut ? "The end of its output:" : "Its output:", support::Style::heading, stream) << '\n'
         << output.substr(is_cut ? start + 1 : 0) << (output.ends_with('\n') ? "\n" : "\n\n");
}

void tell_failure(const HuntOptions& options, const Campaign& campaign, const Failure& failure, const Story& story,
                  std::ostream& stream) {
  show_output(failure.traced.output, stream);
  const Schedule& schedule = failure.shrunk.schedule;
  stream << support::styled("FAILED", support::Style::bad, stream)
         << fmt::format(" in run {}: the program {}.\n", fmt::group_digits(campaign.runs),
                        headline_of(failure.traced.outcome));
  if (failure.is_flaky) {
    stream << fmt::format("It is flaky, and fails with {}{}:\n", support::counted(schedule.preemptions(), "preemption"),
                          failure.shrunk.is_cut_short ? " (shrinking stopped early)" : "");
  } else {
    stream << fmt::format("It is not flaky: it fails in every run, all {} that were tried.\n", kRunsForFlakiness + 2);
  }
  std::string command =
      fmt::format("{} rerun {} --", support::program_word("ringside"), support::shell_word(failure.path));
  for (const std::string& word : options.command) command += ' ' + support::shell_word(word);
  stream << story.text << "Run it again with:\n  " << command << '\n';
}

void tell_pass(const HuntOptions& options, const Campaign& campaign) {
  std::cout << support::styled("passed", support::Style::good, std::cout)
            << fmt::format(": {} in {}, with up to {} and {}; seed {}\n", support::counted(campaign.runs, "run"),
                           support::counted(campaign.orders, "distinct order"),
                           support::counted(campaign.most_threads, "thread"),
                           support::counted(campaign.most_steps, "step"), options.seed);
  for (const std::string& spot : blind_spots(options, campaign)) std::cout << "  " << spot << '\n';
}

void write_json(const HuntOptions& options, const Campaign& campaign, const Failure* failure) {
  support::JsonWriter json(std::cout);
  json.object([&] {
    json.member("runs", campaign.runs);
    json.member("orders", campaign.orders);
    json.member("seed", options.seed);
    json.array("unseen", blind_spots(options, campaign), [&](const std::string& spot) { json.value(spot); });
    if (failure == nullptr) return json.member("failure", std::optional<int>());
    json.key("failure").object([&] {
      json.member("kind", kVerdictNames[raw(failure->traced.outcome.verdict)]);
      json.member("run", campaign.runs);
      json.member("preemptions", failure->shrunk.schedule.preemptions());
      json.member("file", failure->path);
      json.member("flaky", failure->is_flaky);
      json.member("delay_ns", failure->traced.outcome.delay.count());
    });
  });
  std::cout << '\n';
}

}  // namespace

bool hunt(const HuntOptions& options) {
  support::ProgressLine progress_line;
  const support::Progress progress = progress_line.callback();
  const Campaign campaign = run_campaign(options, progress);
  progress_line.wipe();
  if (campaign.runs == 0) throw std::runtime_error("no run ended in the time given; raise --seconds");
  if (!campaign.failure) {
    options.json ? write_json(options, campaign, nullptr) : tell_pass(options, campaign);
    return true;
  }
  if (campaign.failure->outcome.verdict == Verdict::uncontrolled)
    cannot_control(options, why_uncontrolled(*campaign.failure));
  Examination examination(options, campaign, progress);
  const Failure failure = examination.examine();
  const Story story = story_of(failure.traced);
  examination.save(failure.path, failure.shrunk.schedule, failure.traced, story);
  progress_line.wipe();
  tell_failure(options, campaign, failure, story, options.json ? std::cerr : std::cout);
  if (options.json) write_json(options, campaign, &failure);
  return false;
}

}  // namespace ringside::hunt
