#include "hunt/runtime/parking.hpp"

#include <dlfcn.h>

#include <utility>

#include "hunt/runtime/census.hpp"
#include "hunt/runtime/notes.hpp"
#include "hunt/runtime/scheduler.hpp"
#include "hunt/runtime/signals.hpp"
#include "hunt/runtime/timers.hpp"

namespace ringside::hunt {
namespace {

enum Reply : std::uint32_t { kPending, kNo, kYes };  // NOLINT(performance-enum-size): a futex word

constinit std::uint32_t thread_id_offset = 0;
/// The kernel zeroes it when the thread is gone.
constinit const int* dying_thread_id = nullptr;

void await_the_dying() noexcept {
  const int* const word = std::exchange(dying_thread_id, nullptr);
  if (word == nullptr) return;
  // glibc stores -1 there when a thread is joined.
  for (int id = 0; (id = __atomic_load_n(word, __ATOMIC_ACQUIRE)) > 0;)
    futex_wait(word, static_cast<std::uint32_t>(id));
}

bool is_wait_over(Thread& self) noexcept {
  fire_due_timers();
  if (!is_blocked(self)) return false;
  const Wait& wait = self.wait;
  self.has_signal = effect_of_pending_signals(wait.mask != nullptr ? bits_of(*wait.mask) : self.own_mask).has_value();
  return self.has_signal || (pending_signals() & wait.awaited_signals) != 0 ||
         (wait.is_over != nullptr && wait.is_over(wait.context));
}

bool obey(Thread& self, Command command) noexcept {
  if (command == Command::probe) return is_wait_over(self);
  take_note(Note::Kind::stuck);
  return true;
}

void send(Thread& thread, Command command) noexcept {
  thread.command.store(command, std::memory_order_release);  // Pairs with park().
  futex_wake(&thread.command);
}

}  // namespace

void find_thread_id_offset() noexcept {
  // glibc describes this field for debuggers: its width, its count and its offset.
  thread_id_offset = static_cast<const std::uint32_t*>(dlsym(RTLD_NEXT, "_thread_db_pthread_tid"))[2];
}

void block_signals(Thread& self) noexcept {
  if (std::exchange(self.has_signals_blocked, true)) return;
  self.own_mask = change_signal_mask(SIG_SETMASK, kParkedMask);
}

void hand_over(Thread& next) noexcept {
  run().running.store(slot_of(next), std::memory_order_relaxed);
  send(next, Command::run);
}

void park(Thread& self) noexcept {
  for (;;) {
    // Acquire: pairs with send().
    const Command command = self.command.exchange(Command::none, std::memory_order_acquire);
    if (command == Command::none) {
      futex_wait(&self.command, raw(Command::none));
    } else if (command == Command::run) {
      return await_the_dying();
    } else if (command == Command::bury) {
      remove_process(run().dead_process);
      pass_on_from_the_dead();
    } else {
      run().reply.store(obey(self, command) ? kYes : kNo, std::memory_order_release);  // Pairs with ask().
      futex_wake(&run().reply);
    }
  }
}

void hand_over_and_park(Thread& self, Thread& next) noexcept {
  block_signals(self);
  hand_over(next);
  park(self);
}

bool ask(Thread& thread, Command command) noexcept {
  if (&thread == own_thread) return obey(thread, command);
  std::atomic<std::uint32_t>& reply = run().reply;
  reply.store(kPending, std::memory_order_relaxed);
  send(thread, command);
  constexpr timespec kPatience{0, 20'000'000};
  for (futex_wait(&reply, kPending, &kPatience); reply.load(std::memory_order_acquire) == kPending;
       futex_wait(&reply, kPending, &kPatience)) {
    if (has_ended(run().processes[thread.process].id)) return command == Command::probe;
  }
  return reply.load(std::memory_order_relaxed) == kYes;
}

void announce_own_end() noexcept { dying_thread_id = pointer_to<const int>(pthread_self() + thread_id_offset); }

}  // namespace ringside::hunt
