#include "hunt/search/campaign.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "hunt/search/instruction_planner.hpp"
#include "hunt/search/planner.hpp"
#include "hunt/search/runner.hpp"
#include "hunt/story/signature.hpp"

namespace ringside::hunt {
namespace {

/// If this many first runs are all skipped, the rest would be too.
constexpr std::uint64_t kRunsToBeSkipped = 10;
constexpr std::uint64_t kFastForwardAfter = 200'000;
/// One second of steps on the simulated clock. Used to recheck a failure that fast-forwarding may have caused.
constexpr std::uint64_t kLateFastForwardAfter = 40'000'000;
constexpr std::string_view kFastForwardLeftoversReason =
    "fails early, after a run that had failed while the clock was sped up; that one may have left something behind";
/// A long computation looks like a spin loop, so only this many runs are stopped and repeated to learn polling loads.
constexpr std::uint32_t kMostStopsToLearn = 32;
constexpr std::uint32_t kMostStopsInARun = 8;
constexpr std::uint32_t kMostStepsAtABreakpoint = 1 << 14;
constexpr std::size_t kMostOrdersCounted = 4'000'000;

/// How many of the first runs this run's plan is based on. It lags behind, so that later runs can be under way at once.
std::uint64_t runs_learnt_before(std::uint64_t run) { return run - std::min<std::uint64_t>((run + 3) / 4, 512); }

/// A run may be long only because the search held back a thread that other threads were spinning for. So a run that
/// reaches the step limit gets as many steps again, in which the threads take fair turns.
RunResult search_to_the_end(Runner& runner, const Schedule& setting, const Plan& plan, Tracing tracing) {
  RunResult result = runner.search(setting, plan, tracing);
  if (result.outcome.verdict != Verdict::hang || result.outcome.effort <= setting.conditions.max_steps) return result;
  Schedule longer = result.taken;
  longer.conditions.max_steps *= 2;
  RunResult continued = runner.follow(longer);
  // If the second run ends before the first did, it may have failed on something that the first left behind.
  const bool is_the_same_run = continued.passed() || continued.outcome.effort > setting.conditions.max_steps;
  const bool has_ended = is_the_same_run && continued.outcome.verdict != Verdict::hang &&
                         continued.outcome.verdict != Verdict::uncontrolled;
  return has_ended ? std::move(continued) : std::move(result);
}

}  // namespace

class Search::Coordinator {
 public:
  explicit Coordinator(const Hunt& hunt)
      : hunt_(hunt),
        options_(hunt.options),
        planner_(scramble(options_.seed, options_.shard.index), options_.has_stale_reads),
        instructions_(scramble(~options_.seed, options_.shard.index)),
        setting_(setting_of(options_)) {}

  const Campaign& run(const SearchLimits& limits) {
    limits_ = &limits;
    end_ = limits.runs;
    // Runs that were cut off are made again.
    finished_.erase(finished_.lower_bound(next_ = campaign_.runs), finished_.end());
    campaign_.cut_off.clear();
    is_over_ = false;
    std::deque<Runner> runners;
    while (runners.size() < std::min<std::uint64_t>(options_.jobs, end_))
      runners.emplace_back(hunt_.subject, hunt_.input, Runner::Output::kept);
    {
      std::vector<std::jthread> workers;
      workers.reserve(runners.size());
      for (Runner& runner : runners) workers.emplace_back([&] { work(runner); });
      await_end();
      for (const Runner& runner : runners) runner.stop();
    }
    if (error_) std::rethrow_exception(error_);
    // A failure counts even if the time ran out on an earlier run of another job.
    for (const auto& [number, finished] : finished_) {
      if (!campaign_.failure && !finished.result.passed())
        campaign_.failure = finished.result, campaign_.runs = number + 1;
    }
    std::ranges::sort(campaign_.cut_off, {}, &CutOffRun::number);
    if (hunt_.earlier_failure != nullptr) learn_up_to(std::min(campaign_.runs, end_));
    campaign_.learnt_instructions = learnt_instructions_.size();
    campaign_.racing_instructions = planner_.racing().size();
    return campaign_;
  }

 private:
  struct Finished {
    Plan plan;
    RunResult result;
    bool needed_late_fast_forward = false;
    std::uint32_t stops_to_learn = 0;
  };

  void await_end() {
    std::unique_lock lock(mutex_);
    while (!is_over_ && !limits_->budget.is_over(Budget::Phase::search)) {
      if (hunt_.progress) hunt_.progress("hunting: run", campaign_.runs + 1, 0);
      ended_.wait_for(lock, std::chrono::milliseconds(50));
    }
    is_over_ = true;
    counted_.notify_all();
  }

  void work(Runner& runner) {
    std::unique_lock lock(mutex_);
    for (;;) {
      counted_.wait(lock, [&] { return is_over_ || next_ >= end_ || campaign_.runs >= runs_learnt_before(next_); });
      if (is_over_ || next_ >= end_) return;
      const std::uint64_t number = next_++;
      learn_up_to(runs_learnt_before(number));
      Plan plan = planner_.next_plan();
      Schedule setting = setting_;
      plan.survey = Plan::Survey::none;
      plan.survey_start = 0;
      if (options_.steps_at_instructions) instructions_.add_to(plan, setting);
      plan.may_stop_to_learn = options_.steps_at_instructions && stops_to_learn_ < kMostStopsToLearn;
      lock.unlock();
      try {
        std::optional<Finished> as_saved = number == 0 ? fail_as_saved(runner) : std::nullopt;
        Finished finished = as_saved ? std::move(*as_saved) : run_once(runner, std::move(setting), plan);
        lock.lock();
        count(number, std::move(finished));
      } catch (const std::exception&) {
        if (!lock.owns_lock()) lock.lock();
        if (is_over_ && number < end_) campaign_.cut_off.push_back({number + 1, runner.outcome_so_far()});
        if (!std::exchange(is_over_, true)) error_ = std::current_exception();
        return;
      }
    }
  }

  /// If the code has not changed much, the old schedule still fails.
  std::optional<Finished> fail_as_saved(Runner& runner) const {
    if (hunt_.earlier_failure == nullptr) return std::nullopt;
    RunResult result = runner.follow(hunt_.earlier_failure->saved().schedule);
    // A run that diverges from its schedule can reach the step limit, or time out under a fast-forwarded clock,
    // although the program is correct.
    const bool may_be_false_positive = result.outcome.divergence_step != 0 &&
                                       (result.outcome.was_fast_forwarded || result.outcome.verdict == Verdict::hang);
    return result.passed() || may_be_false_positive ? std::nullopt : std::optional(Finished{{}, std::move(result)});
  }

  /// Repeats the run, with more breakpoints each time, for as long as it stops early to learn of a spin loop.
  Finished run_once(Runner& runner, Schedule setting, Plan plan) const {
    vary_by_seed(setting.conditions, scramble(plan.seed));
    std::vector<Breakpoint> learnt;
    for (std::uint32_t stops = 0;; ++stops) {
      plan.may_stop_to_learn &= stops < kMostStopsInARun;
      Finished finished = run_and_recheck(runner, setting, plan);
      std::vector<Breakpoint>& found = finished.result.new_breakpoints;
      learnt.insert(learnt.end(), found.begin(), found.end());
      if (finished.result.outcome.reason.data() != kLearntPollsReason) {
        found = std::move(learnt);
        finished.stops_to_learn = stops;
        return finished;
      }
      std::erase_if(found, [](const Breakpoint& breakpoint) { return !breakpoint.polls; });
      std::uint32_t& steps = setting.conditions.steps_at_a_breakpoint;
      if (!add_breakpoints(setting.breakpoints, found, kMaxBreakpoints))
        steps = std::min(64 * steps, kMostStepsAtABreakpoint);
    }
  }

  Finished run_and_recheck(Runner& runner, Schedule setting, const Plan& plan) const {
    const Tracing tracing{hunt_.earlier_failure != nullptr ? Tracing::Purpose::sites : Tracing::Purpose::none};
    RunResult result = search_to_the_end(runner, setting, plan, tracing);
    // A timeout may have fired only because the clock was fast-forwarded while a thread was busy.
    const bool may_be_false_positive = !result.passed() && result.outcome.was_fast_forwarded &&
                                       result.outcome.verdict != Verdict::data_race &&
                                       result.outcome.reason.data() != kLearntPollsReason;
    if (!may_be_false_positive || setting.conditions.fast_forward_after == kLateFastForwardAfter)
      return {plan, std::move(result)};
    setting.conditions.fast_forward_after = kLateFastForwardAfter;
    RunResult recheck = search_to_the_end(runner, setting, plan, tracing);
    // Without fast-forwarding the run stalls. So a loop really does wait for time to pass, and the first result stands.
    if (recheck.outcome.reason.data() == kSilenceReason && result.outcome.verdict != Verdict::uncontrolled)
      return {plan, std::move(result)};
    if (!recheck.passed() && recheck.outcome.reason.data() != kLearntPollsReason &&
        recheck.outcome.steps < result.outcome.steps / 2 && Signature(recheck) != Signature(result)) {
      recheck.outcome.verdict = Verdict::uncontrolled;
      *std::ranges::copy(kFastForwardLeftoversReason, recheck.outcome.reason.begin()).out = '\0';
    }
    return {plan, std::move(recheck), true};
  }

  void learn_up_to(std::uint64_t count) {
    for (; learnt_ < count; ++learnt_) {
      const Finished finished = std::move(finished_.extract(learnt_).mapped());
      planner_.learn(finished.plan, finished.result);
      instructions_.learn(finished.plan, finished.result);
      stops_to_learn_ += finished.stops_to_learn;
      if (hunt_.earlier_failure != nullptr) hunt_.earlier_failure->learn(finished.result, planner_);
      if (!finished.result.new_racing.empty()) setting_.racing = planner_.racing();
      if (finished.needed_late_fast_forward) setting_.conditions.fast_forward_after = kLateFastForwardAfter;
    }
  }

  /// Runs are counted in order, so the failure that is reported is the first one.
  void count(std::uint64_t number, Finished finished) {
    if (!finished.result.passed()) end_ = std::min(end_, number + 1);
    finished_.emplace(number, std::move(finished));
    for (; campaign_.runs < end_ && finished_.contains(campaign_.runs); ++campaign_.runs) {
      add_to_totals(finished_.at(campaign_.runs).result);
      if (campaign_.runs + 1 == kRunsToBeSkipped && campaign_.skipped_runs == kRunsToBeSkipped) end_ = kRunsToBeSkipped;
      if ((limits_->stops_when_nothing_is_new && campaign_.runs + 1 >= campaign_.useful_runs()) ||
          std::chrono::steady_clock::now() >= limits_->last_start)
        end_ = campaign_.runs + 1;
    }
    is_over_ |= campaign_.runs >= end_;
    if (is_over_) ended_.notify_one();
    counted_.notify_all();
  }

  void add_to_totals(const RunResult& result) {
    const Outcome& outcome = result.outcome;
    if (orders_.size() >= kMostOrdersCounted || orders_.insert(outcome.order).second)
      campaign_.last_new_order = campaign_.runs + 1;
    if (shapes_.size() >= kMostOrdersCounted || shapes_.insert(shape_of(result)).second)
      campaign_.last_new_shape = campaign_.runs + 1;
    campaign_.most_sites = std::max<std::uint64_t>(campaign_.most_sites, result.sites.size());
    for (const Breakpoint& learnt : result.new_breakpoints) learnt_instructions_.emplace(learnt.build, learnt.offset);
    campaign_.has_unwritable_code |= outcome.has_unwritable_code;
    campaign_.had_choices |= outcome.had_choices;
    campaign_.orders = orders_.size();
    campaign_.most_steps = std::max(campaign_.most_steps, outcome.steps);
    campaign_.most_threads = std::max(campaign_.most_threads, outcome.threads);
    campaign_.is_instrumented |= outcome.is_instrumented;
    campaign_.was_fast_forwarded |= outcome.was_fast_forwarded;
    campaign_.reads_cycle_counter |= outcome.reads_cycle_counter;
    campaign_.has_outside_peer |= outcome.has_outside_peer;
    campaign_.skipped_runs += result.was_skipped() ? 1 : 0;
    if (result.passed()) {
      campaign_.longest_time = std::max(campaign_.longest_time, outcome.now);
      campaign_.longest_effort = std::max(campaign_.longest_effort, outcome.effort);
    } else {
      campaign_.failure = result;
    }
  }

  const Hunt hunt_;
  const HuntOptions& options_;
  const SearchLimits* limits_ = nullptr;
  std::mutex mutex_;
  std::condition_variable counted_;
  std::condition_variable ended_;
  Planner planner_;
  InstructionPlanner instructions_;
  std::uint32_t stops_to_learn_ = 0;
  Schedule setting_;
  std::uint64_t next_ = 0;
  std::uint64_t learnt_ = 0;
  std::uint64_t end_ = 0;
  std::map<std::uint64_t, Finished> finished_;  ///< Only the runs not yet learnt from.
  std::unordered_set<std::uint64_t> orders_;
  std::unordered_set<std::uint64_t> shapes_;
  std::set<std::pair<BuildId, std::uint32_t>> learnt_instructions_;
  Campaign campaign_;
  bool is_over_ = false;
  std::exception_ptr error_;
};

Search::Search(const Hunt& hunt) : coordinator_(std::make_unique<Coordinator>(hunt)) {}

Search::~Search() = default;

const Campaign& Search::run(const SearchLimits& limits) { return coordinator_->run(limits); }

std::uint64_t Campaign::useful_runs() const noexcept {
  if (most_threads <= 1 && !had_choices) return 2;
  // Enough to hold threads at each site in each way.
  const std::uint64_t least = 24 + 4 * most_sites;
  return std::min(least + 2 * last_new_order, 8 * (least + last_new_shape));
}

Schedule setting_of(const HuntOptions& options) {
  // With one CPU, many programs would start no thread at all.
  const std::uint32_t cpus = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
  const std::chrono::duration<double, std::milli> max_delay(options.max_delay_ms);
  // Just after the real time, so that no file or certificate that exists already is from the future.
  const std::chrono::seconds start =
      options.start ? std::chrono::seconds(*options.start)
                    : std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch());
  return {{.start = start,
           .max_steps = options.max_steps,
           .fast_forward_after = kFastForwardAfter,
           .max_delay = std::chrono::duration_cast<SimulatedTime>(max_delay),
           .cpus = cpus,
           .allows_races = options.allows_races,
           .faults = static_cast<FaultKinds>(options.faults | (options.has_spurious_faults ? kSpuriousFaults : 0))},
          static_cast<std::uint32_t>(options.max_silence_seconds * 1000)};
}

void vary_by_seed(Conditions& conditions, std::uint64_t seed) {
  conditions.random_seed = seed;
  conditions.start =
      std::chrono::floor<std::chrono::seconds>(conditions.start) + CalendarTime(scramble(seed) % 1'000'000'000);
}

}  // namespace ringside::hunt
