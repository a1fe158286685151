#include "hunt/runtime/linux/host.hpp"

#include <utility>
#include <variant>

#include "hunt/runtime/linux/breakpoints.hpp"
#include "hunt/runtime/linux/children.hpp"
#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/file_times.hpp"
#include "hunt/runtime/linux/lock_cycles.hpp"
#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/outside.hpp"
#include "hunt/runtime/linux/suppressions.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "hunt/runtime/linux/verdict.hpp"
#include "hunt/runtime/strategy/strategies.hpp"

namespace ringside::hunt {
namespace {

struct SignalFlags {
  bool is_expected;
  bool is_always_expected;
  std::atomic<bool> was_deferred;
};

struct SchedulingState {
  Roster roster;
  Scheduler::State scheduler;
  Coverage::State coverage;
  Strategies::State strategies;
};

constinit Region* attached_region = nullptr;
constinit std::span<std::byte> state_of_a_run;
constinit SchedulingState* scheduling = nullptr;
constinit SignalFlags* signal_flags = nullptr;

void set_stopped(ProcessSlot process, bool is_stopped) noexcept {
  if (std::exchange(process_at(process).is_stopped, is_stopped) == is_stopped) return;
  for_each_task([&](Task& task) {
    if (task.process == process) is_stopped ? scheduler->suspend(task) : scheduler->resume(task);
  });
  expect_signal();  // Its parent gets SIGCHLD.
}

/// Returns false when the roster may have changed.
bool probe(Task& task) noexcept {
  const Answer answer = ask(task, Command::probe);
  if (answer == Answer::yes) scheduler->end_wait(task, Woken::perhaps);
  if (answer == Answer::yes || answer == Answer::no) {
    set_stopped(task.process, false);
    return true;
  }
  account_for(task, answer);
  return answer == Answer::process_stopped;
}

/// A thread that answers has returned from the kernel, so its pending signals have been delivered.
void probe_all_for_signals() noexcept {
  while (std::exchange(signal_flags->is_expected, false)) {
    std::optional<ProcessSlot> stopped;
    find_task([&](Task& task) {
      if (task.process == stopped) return false;
      if (!probe(task)) return true;
      if (process_of(task).is_stopped) stopped = task.process;
      return false;
    });
  }
}

class LinuxHost final : public Host {
 public:
  void switch_threads(Thread& running, Thread& next) noexcept override {
    before_context_switch(static_cast<Task&>(running));
    hand_over(static_cast<Task&>(next));
    park(static_cast<Task&>(running));
  }

  SimulatedTime fire_timers() noexcept override { return fire_due_timers(); }

  void poll_waits() noexcept override {
    judge_cycle(false);
    watch_instructions_now_and_then();
    fire_cpu_timers();
    signal_flags->is_expected |= signal_flags->is_always_expected;
    probe_all_for_signals();
    const bool was_deferred =
        signal_flags->was_deferred.load(std::memory_order_relaxed) && signal_flags->was_deferred.exchange(false);
    if (!was_deferred && !scheduler->has_polled_waits()) return;
    find_task([&](Task& task) {
      const Wait& wait = task.wait;
      if (!task.is_blocked) return false;
      const bool is_polled = wait.is_over != nullptr && !wait.needs_a_signal;
      if (is_polled && task.process != current->process) return !probe(task);
      if (task.deferred_signals != 0 || (is_polled && wait.is_over(wait.context)))
        scheduler->end_wait(task, Woken::perhaps);
      return false;
    });
  }

  void await_deliveries(SimulatedTime jump) noexcept override {
    constexpr std::chrono::microseconds kInterval{500};
    if (jump == kNever) expect_signal(), poll_waits();
    for (std::chrono::nanoseconds left = real_time_to_allow(jump); left.count() > 0 && scheduler->roster.runnable == 0;
         left -= kInterval) {
      interpose::sleep_really(kInterval);
      show_progress();
      poll_waits();
    }
  }

  Note& take_note(Note::Kind kind) noexcept override { return take_note_of(*current, kind); }
  Place place_of(std::uintptr_t address) noexcept override { return hunt::place_of(address); }
  bool is_suppressed(std::span<const std::uintptr_t> earlier, std::span<const std::uintptr_t> later,
                     std::uintptr_t address) noexcept override {
    return ask_whether_suppressed(earlier, later, address);
  }
  void end_run(Verdict verdict) noexcept override { hunt::end_run(verdict); }
  void give_up(std::string_view reason) noexcept override { hunt::give_up(reason); }
};

/// This process's objects for the shared state.
struct Scheduling {
  Scheduling(Region& region, SchedulingState& state) noexcept
      : coverage(region.findings, state.coverage),
        strategies(region, state.roster, coverage, state.strategies),
        own_scheduler(region, state.roster, state.scheduler, coverage, strategies.chosen(), host) {}

  LinuxHost host;
  Coverage coverage;
  Strategies strategies;
  Scheduler own_scheduler;
};

constinit std::optional<Scheduling> own_scheduling;

}  // namespace

void attach_to(Region& region) noexcept {
  attached_region = &region;
  SharedSpace space(region);
  share_baton(space);
  signal_flags = space.take<SignalFlags>();
  share_programs(space);
  share_clocks(space);
  share_outside(space);
  share_children(space);
  share_lock_cycles(space);
  share_file_times(space);
  share_tasks(space);
  scheduling = space.take<SchedulingState>();
  share_timers(space);
  state_of_a_run = space.part_to_clear();
}

void join_run() noexcept { scheduler = &own_scheduling.emplace(*attached_region, *scheduling).own_scheduler; }

void prepare_run() noexcept {
  std::ranges::fill(state_of_a_run, std::byte{});
  Findings& findings = attached_region->findings;
  findings.outcome = {};
  findings.sites.size = findings.pairs.size = findings.racing.size = findings.choices.size = 0;
  findings.faults.size = findings.breakpoints.size = findings.visited_code.size = 0;
  findings.modules.size = findings.notes.size = findings.landmarks.size = findings.turns.size = 0;
  baton->answer = Answer::no;
  attached_region->question.stage = RaceQuestion::Stage::none;
  join_run();
  own_scheduling->strategies.start();
  start_file_times();
  admit(reserve_process());
}

void conclude_run() noexcept {
  attached_region->findings.turns.push(scheduling->roster.turn);
  own_scheduling->strategies.finish();
}

bool is_wait_over(Task& self) noexcept {
  return self.is_blocked &&
         (self.deferred_signals != 0 || (self.wait.is_over != nullptr && self.wait.is_over(self.wait.context)));
}

void account_for(Task& task, Answer loss) noexcept {
  if (loss == Answer::process_stopped) return set_stopped(task.process, true);
  if (loss == Answer::thread_ended) return remove_task(task);
  const ProcessSlot process = task.process;
  while (Task* const member = find_task([&](const Task& other) { return other.process == process; }))
    remove_task(*member);
  end_process(process);
}

void expect_signal() noexcept {
  signal_flags->is_expected = true;
  scheduler->poll_soon();
}

void settle_signals(Task* target) noexcept {
  target != nullptr ? static_cast<void>(probe(*target)) : expect_signal();
  probe_all_for_signals();
}

void expect_signals_at_any_time() noexcept { signal_flags->is_always_expected = true; }
void note_deferred_signal() noexcept { signal_flags->was_deferred = true; }

}  // namespace ringside::hunt
