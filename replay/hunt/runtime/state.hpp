// The scheduler's state. It is in the region, so that one scheduler serves all processes of a run.
//
// Exactly one thread has the *baton*, and only that thread runs or touches this state. All others are *parked* on a
// futex of their own, with signals blocked. Passing the baton orders memory, so nothing here needs a lock.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "hunt/protocol/region.hpp"
#include "hunt/runtime/system.hpp"

namespace ringside::hunt {

inline constexpr SimulatedTime kNever = SimulatedTime::max();

/// Why a blocked thread may go on.
enum class Woken : std::uint8_t {
  notified,
  perhaps,  ///< It should look again at what it waits for.
  timed_out,
  interrupted,  ///< A signal handler has run.
  restarted,    ///< The same, and the handler asks that calls be restarted.
};

/// What a thread blocks for.
struct Wait {
  const volatile void* object = nullptr;  ///< A wake on this address ends it.
  SimulatedTime deadline = kNever;
  /// For what only the kernel knows. It is asked in the waiter's process, but on any thread.
  bool (*is_over)(const void* context) = nullptr;
  const void* context = nullptr;
  const int* owner = nullptr;      ///< Where a lock keeps the id of the thread that holds it.
  const sigset_t* mask = nullptr;  ///< In place of the thread's own signal mask.
  SignalBits awaited_signals = 0;  ///< Blocked signals that end it, as in sigwait.
  std::uint32_t bitset = ~0U;      ///< As a futex has.
  bool is_shared = true;           ///< Other processes may have the object at another address.
  bool is_cancellable = false;
};

/// What a parked thread is asked to do.
enum class Command : std::uint32_t {  // NOLINT(performance-enum-size): a futex word
  none,
  run,
  probe,     ///< Fire the process's timers, and say whether its own wait is over.
  describe,  ///< Note its call stack.
  bury,      ///< Take the baton from a process that has died with it.
};

struct Process {
  int id;  ///< Zero when the slot is vacant.
  std::uint32_t threads;
  bool is_executing;  ///< It has called exec, and the new program has not loaded the runtime yet.
  SimulatedTime next_timer;
};

using CpuBits = std::uint64_t;

struct Observer;

struct Thread {
  enum class State : std::uint8_t { vacant, unborn, runnable, blocked };

  std::atomic<Command> command;
  State state;
  Woken woken;
  Operation operation;  ///< At its latest step.
  bool is_held;         ///< By the plan.
  bool has_signal;
  bool is_inside;  ///< It is in the runtime, whose own calls are no steps.
  ThreadNumber number;
  std::uint32_t process;  ///< In Run::processes.
  int id;
  std::uint32_t steps;
  std::uint32_t failed_tries;  ///< In a row, to take a lock without waiting.
  Site site;
  std::int64_t priority;
  std::uint64_t picked_at;  ///< The run's effort when the search last chose it, or it woke.
  std::uintptr_t object;
  Wait wait;
  CpuBits barred_cpus;       ///< By its affinity, as the program sees that.
  std::uint64_t blocked_at;  ///< Orders waiters, oldest first.

  // These mean something in its own process only.
  pthread_t handle;
  void* (*entry)(void*);
  void* argument;
  std::uintptr_t kind;  ///< The same for threads that run the same function.
  std::uintptr_t stack_top;
  SignalBits own_mask;
  bool has_signals_blocked;
  std::uint64_t random_words;  ///< How many it has been given.
  Observer* observer;          ///< In an instrumented program.
};

/// What the search keeps within one run.
struct Steering {
  Dice dice;
  std::int64_t lowest_priority;
  std::uint32_t switches_left;
  std::uint64_t next_allowance;
  std::uint64_t quantum_end;
  std::uint32_t idle_turns;       ///< Yields and quanta since a held thread was last let go.
  std::uint32_t patience;         ///< How many of those a held thread waits out.
  std::uint64_t longest_neglect;  ///< How much effort a runnable thread may be passed over for.
  std::uint32_t quanta;           ///< How many have been used up.
  bool is_making_up;              ///< The running thread was passed over, and now gets a whole quantum.
  std::array<std::uint32_t, 3> arrivals;
  std::array<bool, 3> is_spent;
};

/// The last write to an object, or hold of a lock.
struct LastUse {
  std::uint32_t tag;
  Site site;
  ThreadNumber thread;
  std::uint32_t step;
};

/// Zeroed before each run, apart from `threads`, whose slots are set up as they are taken.
struct Run {
  /// The watchdog reads these two while a thread runs.
  std::atomic<std::uint32_t> running;    ///< The slot of the thread that has the baton.
  std::atomic<std::uint64_t> heartbeat;  ///< Goes up with every step and switch.
  std::atomic<std::uint32_t> reply;      ///< To a probe or a request to describe.
  std::atomic<bool> is_over;

  Turn turn;
  std::uint64_t turn_began;
  std::uint32_t next_given_turn;
  std::uint32_t runnable;
  std::uint32_t polled;  ///< Blocked threads whose waits have an `is_over`.
  std::uint32_t slots_used;
  std::uint32_t process_slots_used;
  std::uint32_t newborn;  ///< The slot kept for the first thread of a process that is being made, or 0.
  std::uint32_t dead_process;
  std::uint32_t programs;
  std::uint64_t blocks;
  SimulatedTime next_deadline;  ///< No later than the earliest one.
  std::uint64_t next_chores;
  std::uint64_t busy_since;    ///< The effort when a timer last fired, or a thread began or ended.
  SimulatedTime reading_time;  ///< How long the latest reading of a clock took.
  /// How long the kernel may still take, in real time, to deliver what was sent.
  std::chrono::nanoseconds delivery_time;
  bool clock_was_read;  ///< Since the last chores.
  bool kernel_changed;  ///< The polled waits should be asked again.
  bool signal_sent;
  bool has_robust_mutexes;
  bool delivers_late;
  bool watches_outside;
  bool listens;
  bool connects_inside;
  List<std::uint16_t, 1024> ports;  ///< That the program listens on.
  Steering steering;
  List<std::uint16_t, kMaxThreads> live;   ///< Slots, in order of creation.
  std::array<std::uint16_t, 256> waiters;  ///< How many threads wait on addresses of each hash.
  std::array<Process, kMaxProcesses> processes;
  std::array<LastUse, 2048> last_uses;
  std::array<std::uint16_t, 2 * kMaxSites> site_places;  ///< A hash table of places in Findings::sites, from 1.
  std::array<std::uint16_t, 4 * kMaxSites> pair_places;
  std::array<Thread, kMaxThreads> threads;
};
static_assert(sizeof(Run) <= sizeof(Region::scheduler));

/// Null unless this process is being hunted.
extern constinit Region* region;
/// The slot of this process.
extern constinit std::uint32_t own_process;
/// Null for a thread that the runtime does not schedule.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Thread* own_thread;

inline Run& run() noexcept { return *reinterpret_cast<Run*>(region->scheduler.data()); }
inline Outcome& outcome() noexcept { return region->findings.outcome; }
inline const Conditions& conditions() noexcept { return region->orders.conditions; }
inline SimulatedTime now() noexcept { return outcome().now; }
inline std::uint16_t slot_of(const Thread& thread) noexcept {
  return static_cast<std::uint16_t>(&thread - run().threads.data());
}

template <typename Visitor>
void for_each_thread(Visitor visit) {
  for (const std::uint16_t slot : run().live.all()) visit(run().threads[slot]);
}

/// The first that passes, in order of creation.
template <typename Test>
Thread* find_thread(Test test) {
  for (const std::uint16_t slot : run().live.all()) {
    if (test(run().threads[slot])) return &run().threads[slot];
  }
  return nullptr;
}

inline Thread* thread_with(pthread_t handle) noexcept {
  return find_thread([&](const Thread& thread) { return thread.process == own_process && thread.handle == handle; });
}

inline bool is_runnable(const Thread& thread) noexcept { return thread.state == Thread::State::runnable; }
inline bool is_blocked(const Thread& thread) noexcept { return thread.state == Thread::State::blocked; }

/// While one lives, the hooks pass this thread's calls straight through.
class Inside {
 public:
  explicit Inside(Thread& thread) noexcept : thread_(thread), was_inside_(thread.is_inside) { set(true); }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { set(was_inside_); }

 private:
  void set(bool is_inside) noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_.is_inside = is_inside;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  Thread& thread_;
  bool was_inside_;
};

}  // namespace ringside::hunt
