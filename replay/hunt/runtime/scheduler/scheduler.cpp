// Steps and turns. The waits are in waits.cpp.
#include "hunt/runtime/scheduler/scheduler.hpp"

#include <utility>

namespace ringside::hunt {
namespace {

// Time passes as threads work, so that a busy thread does not keep a sleeper asleep. Saved schedules depend on these.
constexpr SimulatedTime kStepTime{25};
constexpr SimulatedTime kYieldTime{1000};
constexpr SimulatedTime kSpinTime{100'000};
constexpr std::uint64_t kSpinEffort = 20'000;
constexpr std::uint64_t kStepsBetweenChecks = 256;

// Hashes the call stack without unwinding it, which would take microseconds. Unoptimised code, where every lock goes
// through the same wrappers, has frame pointers to follow. In other code the depth of the stack tells callers apart.
// Only each return address's offset in its page is used, since that is the same wherever a library is loaded.
SiteHash site_of(const Thread& self, Caller caller) noexcept {
  constexpr std::uintptr_t kLargestWrapperFrame = 128;
  std::uint64_t hash = (self.stack_top - address_of(caller.frame)) << 20 ^ self.kind << 8 ^ raw(self.operation);
  const std::uintptr_t* frame = caller.frame;
  for (int level = 0; level < 5; ++level) {
    hash = (hash + frame[1] % interpose::kPageBytes) * kGoldenRatio;
    const std::uintptr_t outer = frame[0];
    if (outer - address_of(frame) - 1 >= kLargestWrapperFrame || outer % 16 != 0) break;
    // Without frame pointers, the register may point into the stack by accident. Then no further frame follows.
    const std::uintptr_t* const candidate = pointer_to<const std::uintptr_t>(outer);
    if (candidate[0] - outer - 1 >= interpose::kPageBytes) break;
    frame = candidate;
  }
  return SiteHash{static_cast<std::uint32_t>(hash >> 32) | 1};
}

}  // namespace

constinit Scheduler* scheduler = nullptr;

Scheduler::Scheduler(Region& shared_region, Roster& shared_roster, State& state, Coverage& run_coverage,
                     Strategy& strategy, Host& system) noexcept
    : region(shared_region),
      outcome(region.findings.outcome),
      roster(shared_roster),
      coverage(run_coverage),
      host(system),
      state_(state),
      strategy_(strategy),
      has_noted_divergence_(outcome.divergence_step != 0) {}

void Scheduler::set_runnable(Thread& thread, bool is_runnable) noexcept {
  if (std::exchange(thread.is_runnable, is_runnable) != is_runnable) roster.runnable += is_runnable ? 1 : -1;
  thread.picked_at = outcome.effort;
}

void Scheduler::admit(Thread& thread) noexcept {
  if (outcome.threads == 0) roster.turn.ending = Ending::last;
  thread.number = ThreadNumber{outcome.threads++};
  thread.site = SiteHash{static_cast<std::uint32_t>(scramble(thread.kind + 1)) | 1};
  thread.wakes_at = kNever;
  set_runnable(thread, true);
  roster.add(thread);
  end_busy_stretch();
  strategy_.admit(thread);
}

void Scheduler::suspend(Thread& thread) noexcept {
  if (thread.is_blocked) end_wait(thread, Woken::perhaps);
  set_runnable(thread, false);
}

void Scheduler::resume(Thread& thread) noexcept { set_runnable(thread, true); }

void Scheduler::remove(Thread& thread) noexcept {
  suspend(thread);
  roster.remove(thread);
  end_busy_stretch();
  roster.for_each<Thread>([&](Thread& other) {
    if (other.is_blocked && other.wait.is_robust) end_wait(other, Woken::perhaps);
  });
}

void Scheduler::change_turn(Thread& next, Ending ending) noexcept {
  roster.turn.ending = ending;
  if (!region.findings.turns.push(roster.turn)) host.give_up("makes more context switches than a schedule can hold");
  outcome.effort += kSwitchEffort;
  roster.turn = {next.number, next.steps, next.operation, Ending::last, next.is_blocked};
  roster.turn_began = outcome.steps;
  if (!next.is_blocked) return;
  outcome.delay += next.wakes_at - outcome.now;
  outcome.now = next.wakes_at;
  end_due_waits();
}

void Scheduler::switch_to(Thread& self, Thread& next, Ending ending) noexcept {
  if (is_turn_traced(ending == Ending::preempted)) host.take_note(Note::Kind::turn_end);
  change_turn(next, ending);
  if (&next != &self) host.switch_threads(self, next);
}

[[gnu::noinline]] void Scheduler::check_between_steps(Thread& self) noexcept {
  if (outcome.effort > conditions().max_steps) host.end_run(Verdict::hang);
  if (outcome.steps >= state_.next_periodic_check) {
    state_.next_periodic_check = outcome.steps + kStepsBetweenChecks;
    // A peer outside the run may have answered, and a timer on CPU time has no deadline.
    poll_soon();
    fast_forward_if_long_busy(self);
  }
  end_due_waits();
}

void Scheduler::step(Thread& self, Operation operation, std::uintptr_t object, Caller caller, bool gives_way) noexcept {
  ++outcome.steps;
  ++outcome.effort;
  spend(self, operation == Operation::yield ? kYieldTime : kStepTime);
  state_.yields_while_busy += gives_way ? 1 : 0;
  self.yields += gives_way ? 1 : 0;
  gives_way |= std::exchange(self.must_give_way, false);
  if (gives_way && roster.runnable == 1) {
    outcome.effort += kSwitchEffort;
    outcome.waiting_effort += kSwitchEffort;
  }
  roster.turn.until = ++self.steps;
  roster.turn.operation = self.operation = operation;
  self.object = object;
  if (state_.next_timer != kNever) consider_delay_past_timer(self);
  if (outcome.steps >= state_.next_periodic_check || outcome.now >= state_.next_deadline || state_.is_poll_due)
    check_between_steps(self);
  if (region.orders.plan) self.site = site_of(self, caller);
  Thread& next = static_cast<Thread&>(strategy_.at_step(self, gives_way));
  if (region.orders.tracing.purpose != Tracing::Purpose::none) trace_step(self);
  if (&next != &self) switch_to(self, next, gives_way ? Ending::yields : Ending::preempted);
  if (const Access access = traits_of(operation).access; access != Access::none) coverage.record_use(self, access);
}

void Scheduler::let_time_pass_in_a_spin(Thread& self) noexcept {
  // When the spinning thread is the only runnable one, the clock can safely advance faster. Advancing by at most an
  // eighth of the thread's CPU time keeps a timer on CPU time nearly exact.
  const SimulatedTime time = roster.runnable == 1 ? std::max(kSpinTime, self.cpu_time / 8) : kSpinTime;
  spend(self, std::clamp(state_.next_deadline - outcome.now, SimulatedTime{}, time));
  state_.next_periodic_check = 0;
}

void Scheduler::spin(Thread& self, Caller caller) noexcept {
  outcome.effort += kSpinEffort;
  let_time_pass_in_a_spin(self);
  step(self, Operation::compute, 0, caller, true);
}

Woken Scheduler::block(Thread& self, const Wait& wait) noexcept {
  begin_wait(self, wait);
  end_due_waits();
  await_a_runnable_thread();
  // If this thread is the only runnable one, its turn continues.
  // So a lone sleeping thread adds nothing to the schedule.
  if (roster.runnable != 1 || !self.is_runnable || roster.turn.thread != self.number) {
    Thread& next = static_cast<Thread&>(strategy_.after_turn(Ending::blocks));
    trace_choice();
    switch_to(self, next, Ending::blocks);
  }
  outcome.now += wake_up_time(conditions());
  return self.woken;
}

Thread& Scheduler::pick_successor(Ending ending) noexcept {
  if (outcome.effort > conditions().max_steps) host.end_run(Verdict::hang);
  poll_soon();
  end_due_waits();
  await_a_runnable_thread();
  Thread& next = static_cast<Thread&>(strategy_.after_turn(ending));
  change_turn(next, ending);
  return next;
}

std::uint32_t Scheduler::choose(Thread& self, Strategy::Question question, std::uint32_t ways) noexcept {
  outcome.had_choices |= ways >= 2;
  const std::uint32_t way = ways < 2 ? 0 : strategy_.choose(self, question, ways);
  return way != 0 && region.findings.choices.push({self.number, self.steps, way}) ? way : 0;
}

std::uint32_t Scheduler::inject(Thread& self, Fault::Kind kind, std::uint32_t ways) noexcept {
  if (!may_inject(kind)) return 0;
  outcome.had_choices = true;
  ++outcome.fault_occasions[raw(kind)];
  Fault fault{self.number, kind, ++self.fault_occasions[raw(kind)]};
  fault.way = strategy_.choose_fault(fault, ways);
  if (fault.way == 0 || !region.findings.faults.push(fault)) return 0;
  if (is_traced_for_story() && region.findings.notes.size < kMaxThreads)
    host.take_note(Note::Kind::fault).values = {raw(kind), fault.way};
  return fault.way;
}

/// The report covers the last turns, and the turns at and just after a preemption.
bool Scheduler::is_turn_traced(bool is_preempted) const noexcept {
  if (!is_traced_for_story()) return false;
  const std::span<const Turn> turns = region.findings.turns.all();
  const std::uint32_t notes = region.findings.notes.size;
  if (turns.size() >= region.orders.tracing.first_turn) return notes < 2 * kMaxThreads;
  const std::span<const Turn> recent = turns.last(std::min<std::size_t>(turns.size(), 3));
  return notes < kMaxThreads && (is_preempted || std::ranges::count(recent, Ending::preempted, &Turn::ending) != 0);
}

void Scheduler::trace_choice() noexcept {
  if (is_traced_for_story() && outcome.divergence_step != 0 && !std::exchange(has_noted_divergence_, true))
    host.take_note(Note::Kind::divergence);
}

void Scheduler::trace_step(const Thread& self) noexcept {
  constexpr std::uint64_t kStepsOfATurn = 24;
  Findings& findings = region.findings;
  const Tracing::Purpose purpose = region.orders.tracing.purpose;
  if (purpose == Tracing::Purpose::landmarks && (is_landmark(self.operation) || self.breakpoint))
    findings.landmarks.push({self.number, self.steps, findings.turns.size, self.operation, self.breakpoint});
  if (purpose == Tracing::Purpose::sites &&
      std::exchange(state_.noted_sites, findings.sites.size) != findings.sites.size)
    host.take_note(Note::Kind::step);
  if (outcome.steps - roster.turn_began <= kStepsOfATurn && self.operation != Operation::proceed &&
      is_turn_traced(false))
    host.take_note(Note::Kind::step);
  trace_choice();
}

}  // namespace ringside::hunt
