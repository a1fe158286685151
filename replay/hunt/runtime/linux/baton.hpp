// Passing the baton between real threads, and asking parked ones for what only they can tell.
//
// A thread without the baton is *parked* on a futex of its own. Passing the baton orders memory. A thread that dies or
// stops can neither pass it on nor answer, so the server's watchdog does both for it.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

enum class Answer : std::uint32_t {  // NOLINT(performance-enum-size): a futex word
  pending,
  no,
  yes,
  // The watchdog gives these.
  thread_ended,
  process_ended,
  process_stopped,
};

struct Baton {
  std::atomic<TaskSlot> holder;
  std::atomic<TaskSlot> asked;           ///< While `answer` is pending.
  std::atomic<Answer> answer;            ///< Starts as `no`.
  std::atomic<std::uint64_t> heartbeat;  ///< Goes up with all progress that is no step.
  std::atomic<bool> is_run_over;
  std::atomic<bool> has_spun;  ///< A thread has spun with no call, so the watchdog looks for that at once.
  TaskSlot lost_holder;        ///< For Command::take_over, with the reason.
  Answer loss;
  std::atomic<int> exiting_thread;  ///< It has passed the baton on. The kernel zeroes this when it is gone.
};

extern constinit Baton* baton;

/// Tells the server that the run is over, or that the holder of the baton is about to die.
inline constexpr int kServerSignal = SIGUSR1;

void share_baton(SharedSpace& space) noexcept;
void show_progress() noexcept;
void alert_server() noexcept;

void send_command(Task& task, Command command) noexcept;
void hand_over(Task& next) noexcept;
/// Obeys commands until the baton comes.
void park(Task& self) noexcept;
Answer ask(Task& task, Command command) noexcept;

}  // namespace ringside::hunt
