#include "hunt/runtime/linux/baton.hpp"

#include <utility>

#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/timers.hpp"

namespace ringside::hunt {
namespace {

/// Waits until the previous thread is really gone. Until then it uses its stack, and still holds its robust mutexes.
void await_exiting_thread() noexcept {
  constexpr timespec kWaitTimeout{0, 100'000'000};
  for (int id = 0; (id = baton->exiting_thread) != 0;) {
    // The kernel leaves the word as it is if the whole process has been killed.
    if (system_call(SYS_futex, &baton->exiting_thread, FUTEX_WAIT, id, &kWaitTimeout) == -ETIMEDOUT &&
        system_call(SYS_tkill, id, 0) == -ESRCH)
      baton->exiting_thread = 0;
  }
}

Answer obey(Task& self, Command command) noexcept {
  if (command == Command::describe) take_note_of(self, Note::Kind::stuck);
  const bool is_so =
      command == Command::probe ? is_wait_over(self) : command == Command::fire_timer && fire_timer_here();
  return is_so ? Answer::yes : Answer::no;
}

}  // namespace

constinit Baton* baton = nullptr;

void share_baton(SharedSpace& space) noexcept { baton = space.take<Baton>(); }

void show_progress() noexcept {
  baton->heartbeat.store(baton->heartbeat.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void alert_server() noexcept { system_call(SYS_kill, scheduler->region.server, kServerSignal); }

void wait_out_watchdog(int signal) noexcept {
  if (signal != kWatchdogSignal) return;
  // From here on the watchdog sees that this thread is inside, and leaves it alone. Pairs with watch_silence().
  std::atomic_thread_fence(std::memory_order_seq_cst);
  while (baton->is_sampling) system_call(SYS_sched_yield);
  system_call(SYS_getpid);  // A signal that the watchdog has sent already is delivered as this returns.
}

void send_command(Task& task, Command command) noexcept {
  task.command.store(command, std::memory_order_release);  // Pairs with park().
  interpose::futex_wake(&task.command);
}

void hand_over(Task& next) noexcept {
  show_progress();
  baton->holder.store(slot_of(next), std::memory_order_relaxed);
  send_command(next, Command::run);
}

void park(Task& self) noexcept {
  for (;;) {
    const Command command =
        self.command.exchange(Command::none, std::memory_order_acquire);  // Pairs with send_command().
    if (command == Command::none) {
      interpose::futex_wait(&self.command, raw(Command::none));
    } else if (command == Command::run) {
      current = &self;
      return await_exiting_thread();
    } else if (command == Command::take_over) {
      current = &self;
      baton->answer.store(Answer::no, std::memory_order_relaxed);
      account_for(task_at(baton->lost_holder), baton->loss);
      hand_over(static_cast<Task&>(
          scheduler->pick_successor(baton->loss == Answer::process_stopped ? Ending::blocks : Ending::ends)));
    } else {
      baton->answer.store(obey(self, command), std::memory_order_release);  // Pairs with ask().
      interpose::futex_wake(&baton->answer);
    }
  }
}

Answer ask(Task& task, Command command) noexcept {
  if (&task == current) return obey(task, command);
  show_progress();
  baton->asked.store(slot_of(task), std::memory_order_relaxed);
  baton->answer.store(Answer::pending, std::memory_order_release);  // Pairs with Watchdog::look().
  send_command(task, command);
  Answer answer = Answer::pending;
  while ((answer = baton->answer.load(std::memory_order_acquire)) == Answer::pending)  // Pairs with park().
    interpose::futex_wait(&baton->answer, raw(Answer::pending));
  // A stopped thread must not answer once it is continued.
  task.command.store(Command::none, std::memory_order_relaxed);
  return answer;
}

}  // namespace ringside::hunt
