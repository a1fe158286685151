#include "hunt/runtime/entry/stall.hpp"

#include "hunt/runtime/entry/traps.hpp"
#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/breakpoints.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

// How many samples in a row must show only a few states.
constexpr std::uint32_t kSamplesForAKnownSpin = 3;
constexpr std::uint32_t kSamplesForASpin = 100;
constexpr std::uint32_t kSamplesForAVerdict = 500;
/// If a loop keeps changing its state for kSamplesForALongLoop samples,
/// it is searched for polling loads during the next kSamplesOfPolls.
constexpr std::uint32_t kSamplesForALongLoop = 200;
constexpr std::uint32_t kSamplesOfPolls = 20;

struct Samples {
  std::uint64_t progress;
  std::uint32_t count;
  List<std::uint64_t, 64> states;
  List<std::uint64_t, 256> known_states;  ///< The states of earlier spin loops.
  std::uint32_t known_in_a_row;
  std::uint32_t since_progress;
  /// The `since_progress` at which the search for polling loads ends, or 0 before it starts.
  std::uint32_t end_of_polls;
};

constinit Samples samples{};

void take_sample(const ucontext_t& context) noexcept {
  const std::uint64_t progress = scheduler->outcome.steps + baton->heartbeat + current->calls_without_a_step;
  const std::uint64_t state = hash_of_machine_state(context);
  if (std::exchange(samples.progress, progress) != progress)
    samples.count = samples.states.size = samples.known_in_a_row = samples.since_progress = samples.end_of_polls = 0;
  ++samples.since_progress;
  if (std::ranges::count(samples.states.all(), state) == 0 && !samples.states.push(state))
    samples.count = samples.states.size = 0;
  ++samples.count;
  samples.known_in_a_row = std::ranges::count(samples.known_states.all(), state) != 0 ? samples.known_in_a_row + 1 : 0;
}

/// Yields from a spin loop. The step does not depend on how long the spin lasted in real time, so a rerun is the same.
void give_way(const ucontext_t& context) noexcept {
  for (const std::uint64_t state : samples.states.all()) {
    if (std::ranges::count(samples.known_states.all(), state) == 0) samples.known_states.push(state);
  }
  baton->has_spun = true;
  scheduler->spin(*current, TrapFrame(context).caller());
}

/// Ends the run if the loop turns out to poll, so that the run can be repeated with steps at the polling loads. Returns
/// whether the search for such loads is still going on.
bool is_learning_polls(bool spins) noexcept {
  const std::optional<Plan>& plan = scheduler->region.orders.plan;
  if (!plan || !plan->may_stop_to_learn) return false;
  if (samples.end_of_polls == 0 && (spins || samples.since_progress >= kSamplesForALongLoop)) {
    samples.end_of_polls = samples.since_progress + kSamplesOfPolls;
    look_for_polls();
  }
  if (samples.since_progress == samples.end_of_polls && learn_polls(has_free_polls())) give_up(kLearntPollsReason);
  return samples.since_progress < samples.end_of_polls;
}

}  // namespace

void examine_stall(const ucontext_t& context) noexcept {
  if (current->id != system_call(SYS_gettid) || baton->holder != slot_of(*current)) return;
  if (scheduler->outcome.reason[0] != '\0') give_up(scheduler->outcome.reason.data());
  if (is_inside(*current) || is_displaced(context)) return;
  set_inside(*current, true);
  take_sample(context);
  if (scheduler->roster.runnable > 1 || scheduler->has_deadlines() || has_cpu_timers() ||
      scheduler->has_polled_waits()) {
    const bool spins = samples.count >= kSamplesForASpin || samples.known_in_a_row >= kSamplesForAKnownSpin;
    if (!is_learning_polls(spins && !baton->has_spun) && spins) give_way(context);
  } else if (samples.count >= kSamplesForAVerdict) {
    end_run(Verdict::hang);
  }
  leave_trap(*current);
}

}  // namespace ringside::hunt
