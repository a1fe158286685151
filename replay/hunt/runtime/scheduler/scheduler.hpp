// Threads, their waits, simulated time, and who runs.
//
// Exactly one thread has the *baton*, and only that thread runs or touches this state, so nothing here needs a lock.
// Each function is called by the thread that has the baton, and returns only when that thread has it again. The state
// is in shared memory, so that one scheduler serves all processes of a run; each process has its own Scheduler object.
//
// Time passes a little at each step. When no thread can run, the clock jumps to the next deadline.
#pragma once

#include "hunt/runtime/scheduler/host.hpp"
#include "hunt/runtime/strategy/coverage.hpp"
#include "hunt/runtime/strategy/strategy.hpp"

namespace ringside::hunt {

/// A context switch or a timer takes about as long as this many steps.
inline constexpr std::uint64_t kSwitchEffort = 64;

class Scheduler {
 public:
  /// Starts as zeros.
  struct State {
    std::uint64_t blocks;
    SimulatedTime next_deadline;  ///< A lower bound on the earliest deadline of any wait or timer.
    SimulatedTime next_timer;     ///< The same bound for the host's timers alone.
    std::uint64_t next_periodic_check;
    std::uint64_t busy_since;  ///< The effort when a timer last fired, or a thread began or ended.
    std::uint64_t yields_while_busy;
    std::uint64_t last_reading_at;  ///< The effort when a clock was last read.
    SimulatedTime reading_time;     ///< How long the latest reading of a clock took.
    std::uint32_t polled_waits;     ///< How many current waits have a Wait::is_over.
    std::uint32_t noted_sites;
    bool clock_was_read;  ///< Since the last periodic check.
    bool is_poll_due;
    std::array<std::uint16_t, 256> waiters;  ///< Counts of waiting threads, by a hash of the awaited address.
  };

  Scheduler(Region& region, Roster& roster, State& state, Coverage& coverage, Strategy& strategy, Host& host) noexcept;

  /// Numbers a new thread, and makes it runnable.
  void admit(Thread& thread) noexcept;
  void remove(Thread& thread) noexcept;
  void suspend(Thread& thread) noexcept;
  void resume(Thread& thread) noexcept;

  /// A scheduling point: other threads may run before `self` performs the operation.
  /// `gives_way` asks for that, as in a yield or a spin loop.
  void step(Thread& self, Operation operation, std::uintptr_t object, Caller caller, bool gives_way = false) noexcept;
  /// A step that takes some simulated time, so that a loop which polls the clock comes to an end.
  void read_clock(Thread& self, Caller caller) noexcept;
  /// The thread has been found in a spin loop with no step in it, which only another thread or a signal can end.
  void spin(Thread& self, Caller caller) noexcept;
  /// An iteration of a possible spin loop counts as a yield, when deciding whether to fast-forward the clock.
  void note_poll() noexcept { ++state_.yields_while_busy; }
  void let_time_pass_in_a_spin(Thread& self) noexcept;
  /// Others run until the wait is over.
  Woken block(Thread& self, const Wait& wait) noexcept;
  /// The thread whose turn it was has been removed or suspended. Returns the thread to which the baton must go.
  Thread& pick_successor(Ending ending) noexcept;
  /// Picks one of the `ways` possible results of the latest step, and records it. 0 is the usual result.
  std::uint32_t choose(Thread& self, Strategy::Question question, std::uint32_t ways) noexcept;

  /// For a call that could have this fault. Returns the variant to inject, from 1 to `ways`, or 0 for no fault.
  std::uint32_t inject(Thread& self, Fault::Kind kind, std::uint32_t ways = 1) noexcept;
  /// If this is false, inject() need not be called.
  [[nodiscard]] bool may_inject(Fault::Kind kind) const noexcept {
    return (conditions().faults & fault_bits(kind)) != 0;
  }
  /// Time passes while the thread works.
  void spend(Thread& self, SimulatedTime time) noexcept { self.cpu_time += time, outcome.now += time; }

  struct Wake {
    const volatile void* object;
    int count = kMaxThreads;
    std::uint32_t bitset = ~0U;
  };
  /// Wakes the oldest waiters, and returns how many. When `count` is 1, the strategy chooses the waiter.
  int wake(Thread& self, const Wake& request) noexcept;
  /// Makes up to `count` of the threads that wait on one object wait on another. Returns how many.
  int requeue(const Thread& self, const volatile void* from, const volatile void* to, int count) noexcept;
  void end_wait(Thread& thread, Woken woken) noexcept;

  /// Something has happened that may end a wait, so Host::poll_waits() is called before the next thread is chosen.
  void poll_soon() noexcept { state_.is_poll_due = true; }
  /// The host has a timer that fires at `due`.
  void expect_timer(SimulatedTime due) noexcept {
    state_.next_timer = std::min(state_.next_timer, due);
    expect_deadline(due);
  }
  [[nodiscard]] bool has_polled_waits() const noexcept { return state_.polled_waits != 0; }
  [[nodiscard]] bool has_deadlines() const noexcept { return state_.next_deadline != kNever; }
  [[nodiscard]] bool has_others_due_within(SimulatedTime time) const noexcept {
    return roster.runnable > 1 || state_.next_deadline <= now() + time;
  }
  [[nodiscard]] bool is_traced_for_story() const noexcept {
    return region.orders.tracing.purpose == Tracing::Purpose::story;
  }
  /// Whether the current turn needs notes for the failure's story.
  [[nodiscard]] bool is_turn_traced(bool is_preempted = false) const noexcept;
  [[nodiscard]] SimulatedTime now() const noexcept { return outcome.now; }
  [[nodiscard]] const Conditions& conditions() const noexcept { return region.orders.conditions; }

  Region& region;
  Outcome& outcome;
  Roster& roster;
  Coverage& coverage;
  Host& host;

 private:
  void expect_deadline(SimulatedTime deadline) noexcept {
    state_.next_deadline = std::min(state_.next_deadline, deadline);
  }
  void consider_delay_past_timer(Thread& self) noexcept;
  void check_between_steps(Thread& self) noexcept;
  void change_turn(Thread& next, Ending ending) noexcept;
  void switch_to(Thread& self, Thread& next, Ending ending) noexcept;
  void set_runnable(Thread& thread, bool is_runnable) noexcept;

  void begin_wait(Thread& thread, const Wait& wait) noexcept;
  void end_due_waits() noexcept;
  void end_timed_waits() noexcept;
  void await_a_runnable_thread() noexcept;
  void jump_to_next_deadline() noexcept;
  void end_busy_stretch() noexcept;
  [[nodiscard]] bool is_long_busy() const noexcept;
  bool may_jump_while_busy() noexcept;
  [[nodiscard]] SimulatedTime longest_reading_time(const Thread& self) const noexcept;
  void fast_forward_if_long_busy(Thread& self) noexcept;
  std::uint16_t& waiters_on(const volatile void* object) noexcept;

  void trace_step(const Thread& self) noexcept;
  void trace_choice() noexcept;

  State& state_;
  Strategy& strategy_;
  bool has_noted_divergence_;
};

/// This process's scheduler. Null unless the process is being hunted.
extern constinit Scheduler* scheduler;

inline bool is_first_format() noexcept { return scheduler->conditions().version == FormatVersion::first; }

}  // namespace ringside::hunt
