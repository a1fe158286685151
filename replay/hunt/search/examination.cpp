#include "hunt/search/examination.hpp"

#include <fmt/format.h>

#include "hunt/search/plain_run.hpp"
#include "hunt/search/planner.hpp"
#include "hunt/search/shrinker.hpp"
#include "hunt/story/phrases.hpp"
#include "hunt/story/signature.hpp"
#include "hunt/story/teller.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

constexpr std::chrono::seconds kLongestPlainRun{10};
constexpr std::string_view kLongComputationRemark =
    "A thread computed for long with no step while another was due to run. Linux would have switched between them,\n"
    "and the hunt cannot, so the hunt may be the cause. A build with -fsanitize=thread would tell.";

class Examination {
 public:
  Examination(const Hunt& hunt, const Campaign& campaign, const Budget& budget, ScheduleStore& store)
      : hunt_(hunt),
        options_(hunt.options),
        campaign_(campaign),
        budget_(budget),
        store_(store),
        found_(*campaign.failure) {}

  Failure run() && {
    // A run that reached the step limit may only be long, so it is not saved until it has been examined.
    keep(found_, found_.taken, !is_endless_);
    try {
      Runner runner(hunt_.subject, hunt_.input, Runner::Output::kept, &budget_);
      confirm_and_shrink(runner);
    } catch (const Stopped&) {
      // Report what is known so far.
      if (is_endless_ && campaign_.runs == 1) require_idle();
    }
    if (failure_.reproducibility == Failure::Reproducibility::in_every_run) {
      const PlainRun plain = run_plainly(hunt_.subject, hunt_.input, {kLongestPlainRun, &budget_});
      failure_.passes_unhunted = plain.outcome.verdict == Verdict::passed && plain.outcome.status == 0;
    }
    store_.save(failure_.saved);
    failure_.run_number = campaign_.runs;
    failure_.path = store_.path();
    failure_.remarks = store_.remarks();
    if (failure_.run.outcome.has_kept_others_waiting) failure_.remarks.emplace_back(kLongComputationRemark);
    return std::move(failure_);
  }

 private:
  void keep(const RunResult& result, const Schedule& schedule, bool saves = true) {
    failure_.run = result;
    failure_.saved = {.schedule = schedule,
                      .verdict = result.outcome.verdict,
                      .failed_program = result.outcome.failed_program,
                      .race_address = result.outcome.race.address,
                      .message = message_of(result),
                      .functions = functions_of_failure(result),
                      .story = story_of(result),
                      .turn_comments = endings_of_turns(result, schedule.usual_turns)};
    if (saves) store_.save(failure_.saved);
  }

  void confirm_and_shrink(Runner& runner) {
    Schedule schedule = found_.taken;
    // A hang is shrunk with a lower step limit, and then confirmed with the real limit.
    if (is_endless_)
      schedule.conditions.max_steps = std::min(options_.max_steps, 1'000'000 + 8 * campaign_.longest_effort);
    const RunResult again = runner.follow(schedule, tracing_for(schedule, found_.outcome.race.address));
    if (Signature(again) != signature_) return note_unrepeated(again);
    keep(again, found_.taken, !is_endless_);
    if (campaign_.runs > 1) failure_.reproducibility = Failure::Reproducibility::flaky;
    if (campaign_.runs == 1)
      failure_.reproducibility =
          ever_passes(runner, schedule) ? Failure::Reproducibility::flaky : Failure::Reproducibility::in_every_run;
    if (is_endless_ && failure_.reproducibility == Failure::Reproducibility::in_every_run) require_idle();

    Shrunk shrunk = shrink(runner, schedule, found_, budget_, hunt_.progress);
    shrunk.schedule.conditions = found_.taken.conditions;
    // Tracing needs the address of the race, which only a run of the shrunk schedule reveals.
    const std::uintptr_t address =
        signature_.verdict == Verdict::data_race ? runner.follow(shrunk.schedule).outcome.race.address : 0;
    const RunResult traced = runner.follow(shrunk.schedule, tracing_for(shrunk.schedule, address));
    if (Signature(traced) != signature_) return;
    keep(traced, shrunk.schedule);
    failure_.is_fully_shrunk = !shrunk.is_cut_short;
    const bool fails_in_usual_order = shrunk.schedule.preemptions() == 0 && shrunk.schedule.choices.empty() &&
                                      shrunk.schedule.faults.empty() && traced.outcome.delay.count() == 0;
    if (campaign_.runs > 1 && fails_in_usual_order && !ever_passes(runner, schedule))
      failure_.reproducibility = Failure::Reproducibility::in_every_run_since;
  }

  void note_unrepeated(const RunResult& again) {
    failure_.reproducibility = Failure::Reproducibility::not_repeated;
    failure_.instead = again.outcome.verdict == Verdict::uncontrolled ? "could not be controlled"
                       : again.passed()                               ? "passed"
                                                                      : "failed in another way: " + message_of(again);
    // In these cases the failure may be a false positive.
    const char* const suspect = options_.jobs > 1 ? "The other jobs' runs may have got in its way; try -j 1"
                                : found_.outcome.has_outside_peer ? "It talks to a peer outside the hunt"
                                                                  : nullptr;
    if (suspect == nullptr) return;
    cannot_control(hunt_.subject.command,
                   fmt::format("in run {} it {} ({}), and under the same schedule it {}. {}", campaign_.runs,
                               headline_of(found_.outcome), failure_.saved.message, failure_.instead, suspect));
  }

  /// No run has ended, so the normal length is unknown. Then only a program that mostly waits is reported as hung.
  void require_idle() const {
    if (found_.outcome.waiting_effort >= found_.outcome.effort / 32) return;
    cannot_control(hunt_.subject.command,
                   fmt::format("no run ended within {} steps; if it needs more, raise --max-steps\n{}",
                               fmt::group_digits(options_.max_steps), failure_.saved.story.text()));
  }

  bool ever_passes(Runner& runner, Schedule setting) const {
    setting.usual_turns = 0;
    setting.turns.clear();
    setting.choices.clear();
    setting.faults.clear();
    std::erase_if(setting.breakpoints, [](const Breakpoint& breakpoint) { return !breakpoint.polls; });
    if (runner.follow(setting).passed()) return true;
    Planner planner(~options_.seed, false);
    for (std::uint32_t run = 0; run < kRunsForFlakiness; ++run) {
      Plan plan = planner.next_plan();
      plan.fault_kinds = 0;
      vary_by_seed(setting.conditions, plan.seed);
      const RunResult result = runner.search(setting, plan);
      if (result.passed()) return true;
      planner.learn(plan, result);
    }
    return false;
  }

  const Hunt& hunt_;
  const HuntOptions& options_;
  const Campaign& campaign_;
  const Budget& budget_;
  ScheduleStore& store_;
  const RunResult& found_;
  Signature signature_{found_};
  bool is_endless_ = found_.outcome.verdict == Verdict::hang && found_.outcome.effort > options_.max_steps;
  Failure failure_;
};

}  // namespace

void cannot_control(const CommandLine& command, const std::string& reason) {
  throw std::runtime_error(fmt::format("cannot control {}: {}", support::shown(command.front()), reason));
}

Failure examine(const Hunt& hunt, const Campaign& campaign, const Budget& budget, ScheduleStore& store) {
  return Examination(hunt, campaign, budget, store).run();
}

}  // namespace ringside::hunt
