// The threads and processes of a run, as Linux has them.
//
// A thread is *inside* while it runs the runtime's code. Then the kernel does not trap its system calls, the hooks pass
// its calls straight on, and its signal handlers are deferred. Every parked thread is inside.
#pragma once

#include <pthread.h>
#include <sys/prctl.h>

#include <atomic>
#include <optional>

#include "hunt/runtime/linux/shared_space.hpp"
#include "hunt/runtime/memory/observer.hpp"
#include "interpose/kernel.hpp"

namespace ringside::hunt {

using interpose::bit_of;
using interpose::SignalBits;
using interpose::system_call;

/// The actions that the program has set, which differ from those that the kernel has.
using SignalActions = std::array<interpose::SignalAction, interpose::kLastSignal + 1>;
using CpuBits = std::uint64_t;
enum class TaskSlot : std::uint32_t {};
enum class ProcessSlot : std::uint32_t {};

/// What a parked thread is asked to do.
enum class Command : std::uint32_t {  // NOLINT(performance-enum-size): a futex word
  none,
  run,
  probe,       ///< Say whether its wait is over.
  fire_timer,  ///< Fire the timer descriptor that is due, if its process has it.
  describe,    ///< Note its call stack.
  take_over,   ///< Take the baton from a thread that has died or stopped with it.
};

/// How far a thread has come in execve.
enum class ExecStage : std::uint32_t { none, loading, arrived };  // NOLINT(performance-enum-size): a futex word

struct Process {
  int id;
  ProcessNumber number;
  bool is_used;
  bool is_stopped;
  std::uint32_t threads;
  SimulatedTime cpu_time_of_ended_threads;
  SimulatedTime cpu_time_of_children;  ///< Counts only the children that it has waited for.
};

/// As in the kernel, a signal can be pending once for the thread and once for its process.
struct PendingSignals {
  [[nodiscard]] SignalBits all() const noexcept { return for_thread | for_process; }
  void take_one(SignalBits signal) noexcept { ((for_thread & signal) != 0 ? for_thread : for_process) &= ~signal; }

  SignalBits for_thread;
  SignalBits for_process;
};

/// The memory access of a thread's latest step at a breakpoint.
struct LatestAccess {
  std::uintptr_t operand;
  std::uint64_t value;  ///< The operand's value before the access.
  std::uint32_t step;
  std::uint8_t size;
  bool may_write;
};

struct Task : ObservedThread {
  std::atomic<Command> command;
  std::atomic<char> dispatch_selector;  ///< The kernel reads this at each system call. Zero is inside.
  bool is_used;
  ProcessSlot process;
  int id;
  pthread_t handle;
  int* cleared_at_exit;  ///< The futex word of CLONE_CHILD_CLEARTID.

  // The watchdog reads these.
  std::atomic<ExecStage> exec_stage;
  std::optional<TaskSlot> vfork_child;  ///< A vfork child, which uses this Task until it calls execve or exits.
  bool is_exiting;
  /// It is sending a signal. If that stops its own process, it finds on resuming that it has lost the baton.
  bool is_signalling;

  SignalActions* actions;
  /// Signals that came while it was inside. They are pending again, and blocked.
  std::atomic<SignalBits> deferred_signals;
  std::uint32_t handlers_running;
  SignalBits hidden_mask;       ///< The runtime's own signals that the program believes to be blocked.
  bool has_temporary_mask;      ///< A call such as sigsuspend has set a mask, and handlers are about to run under it.
  PendingSignals held_signals;  ///< The signals in `hidden_mask` that the program believes to be pending.

  std::optional<std::uint16_t> system_call_number;  ///< The system call that it is in.
  /// A system call that glibc is about to make, and whose step a hook has taken already.
  std::optional<std::uint16_t> announced_call;
  /// The step at which a call failed that is usually retried with another name.
  std::optional<std::uint32_t> retries_at_step;
  std::uint32_t counted_at_step;
  std::uint32_t calls_without_a_step;
  std::uint32_t failed_tries;  ///< Consecutive failures of a trylock, or of a poll with a zero timeout.

  // For detecting spin loops at breakpoints.
  LatestAccess latest_access;
  std::uint32_t rereads;  ///< Consecutive steps whose instruction read the same value as at its previous hit.
  std::uint32_t rereads_in_a_spin;
  std::uint32_t last_progress;  ///< The step at which those rereads began.

  // What it waits for.
  std::optional<int> awaited_descriptor;
  int awaited_lock_holder;  ///< The process that holds the file lock.
  pthread_t awaited_thread;
  const void* awaited_write_lock;
  int awaited_owner;                               ///< The thread that holds the awaited lock.
  std::array<const volatile void*, 8> read_locks;  ///< The first few read locks that it holds.
  std::uint32_t reached_by_search;

  std::uintptr_t kind_of_next_thread;
  pthread_t newest_thread;
  CpuBits excluded_cpus;  ///< The CPUs outside its affinity mask, as the program sees the mask.
  bool has_own_policy;
  bool reports_an_error;       ///< AddressSanitizer has begun its report, and will then end the process.
  std::uint64_t random_words;  ///< How many random words it has been given.
};

/// The thread of this process that has the baton, or had it last. Null unless the process is hunted.
extern constinit Task* current;

inline bool is_inside(const Task& task) noexcept {
  return task.dispatch_selector.load(std::memory_order_relaxed) == SYSCALL_DISPATCH_FILTER_ALLOW;
}

inline void set_inside(Task& self, bool is_inside) noexcept {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  self.dispatch_selector.store(is_inside ? SYSCALL_DISPATCH_FILTER_ALLOW : SYSCALL_DISPATCH_FILTER_BLOCK,
                               std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// The running thread, or null if the caller is the runtime itself or the process is not hunted.
inline Task* scheduled() noexcept { return current != nullptr && !is_inside(*current) ? current : nullptr; }

template <typename Test>
Task* find_task(Test test) {
  return scheduler->roster.find<Task>(test);
}

template <typename Visitor>
void for_each_task(Visitor visit) {
  scheduler->roster.for_each<Task>(visit);
}

void share_tasks(SharedSpace& space) noexcept;

Task& task_at(TaskSlot slot) noexcept;
TaskSlot slot_of(const Task& task) noexcept;
Process& process_at(ProcessSlot slot) noexcept;
inline Process& process_of(const Task& task) noexcept { return process_at(task.process); }
/// Also finds a task that is not admitted yet. May be called without the baton.
Task* task_with_id(int id) noexcept;
/// The task of this process that is in execve, or null.
Task* task_that_loads(int process_id) noexcept;
const Process* process_with_id(int id) noexcept;

/// The task has no thread number, and cannot be scheduled, until it is admitted.
Task& reserve_task(ProcessSlot process) noexcept;
/// Returns its first thread.
Task& reserve_process() noexcept;
AddressSpace new_address_space() noexcept;
void admit(Task& task) noexcept;
void remove_task(Task& task) noexcept;
/// Makes the calling thread this task, and has the kernel trap its system calls.
void become(Task& task) noexcept;

SimulatedTime cpu_time_of(const Process& process) noexcept;

}  // namespace ringside::hunt
