// Passes the baton between real threads, and asks parked threads for what only they can find out.
//
// A thread without the baton is *parked* on its own futex. Passing the baton is a release and an acquire. A thread that
// dies or stops can neither pass the baton on nor answer, so the server's watchdog does both for it.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

enum class Answer : std::uint32_t {  // NOLINT(performance-enum-size): a futex word
  pending,
  no,
  yes,
  // The watchdog gives these answers for a thread that cannot.
  thread_ended,
  process_ended,
  process_stopped,
};

struct Baton {
  std::atomic<TaskSlot> holder;
  std::atomic<TaskSlot> asked;           ///< The thread that has been asked, while `answer` is pending.
  std::atomic<Answer> answer;            ///< Starts as `no`.
  std::atomic<std::uint64_t> heartbeat;  ///< Counts progress other than steps, for the watchdog.
  std::atomic<bool> is_run_over;
  std::atomic<bool> is_sampling;  ///< The watchdog may be about to send kWatchdogSignal.
  std::atomic<bool> has_spun;  ///< A spin loop with no step has been seen, so the watchdog samples at once from now on.
  TaskSlot lost_holder;        ///< For Command::take_over: the thread that died or stopped. `loss` says which.
  Answer loss;
  /// The id of an exiting thread that has passed the baton on. The kernel zeroes it when the thread is gone.
  std::atomic<int> exiting_thread;
};

extern constinit Baton* baton;

/// Tells the server that the run is over, or that the holder of the baton is about to die.
inline constexpr int kServerSignal = SIGUSR1;
/// The watchdog samples a thread with this. Not SIGSYS: a signal is pending only once, so a system call trapped at the
/// same moment would be lost. A fault that is lost just happens again.
inline constexpr int kWatchdogSignal = SIGSEGV;

void share_baton(SharedSpace& space) noexcept;
void show_progress() noexcept;
void alert_server() noexcept;
/// Call this inside the runtime before a thread sends itself `signal`, which could be lost if the watchdog sent it too.
void wait_out_watchdog(int signal) noexcept;

void send_command(Task& task, Command command) noexcept;
void hand_over(Task& next) noexcept;
/// Obeys commands until the baton comes.
void park(Task& self) noexcept;
Answer ask(Task& task, Command command) noexcept;

}  // namespace ringside::hunt
