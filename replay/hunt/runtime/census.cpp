#include "hunt/runtime/census.hpp"

#include <cstring>

#include "hunt/runtime/parking.hpp"
#include "hunt/runtime/scheduler.hpp"
#include "hunt/runtime/steering.hpp"
#include "hunt/runtime/verdict.hpp"
#include "hunt/runtime/waits.hpp"

namespace ringside::hunt {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_retired = false;

}  // namespace

void check_unscheduled_thread() noexcept {
  if (region == nullptr || has_retired || system_call(SYS_getpid) == region->server) return;
  has_retired = true;
  give_up("was not started by pthread_create, but by clone or by the C library itself (for AIO or a timer, say)");
}

Thread& reserve_thread(std::uint32_t process) noexcept {
  Run& state = run();
  std::uint32_t slot = 0;
  while (slot < state.slots_used && state.threads[slot].state != Thread::State::vacant) ++slot;
  if (slot == kMaxThreads) give_up("starts a thread past the limit of 4,096 at one time");
  state.slots_used = std::max(state.slots_used, slot + 1);
  Thread& thread = state.threads[slot];
  std::memset(static_cast<void*>(&thread), 0, sizeof thread);
  thread.state = Thread::State::unborn;
  thread.process = process;
  thread.is_inside = true;
  return thread;
}

void admit(Thread& thread) noexcept {
  Run& state = run();
  thread.number = ThreadNumber{outcome().threads++};
  thread.state = Thread::State::runnable;
  ++state.processes[thread.process].threads;
  ++state.runnable;
  state.live.push(slot_of(thread));
  state.busy_since = outcome().effort;
  if (region->orders.plan) steer_new_thread(thread);
}

void remove_thread(Thread& thread) noexcept {
  Run& state = run();
  if (is_blocked(thread)) end_wait(thread, Woken::perhaps);
  if (is_runnable(thread)) {
    --state.runnable;
    --state.processes[thread.process].threads;
    static_cast<void>(std::ranges::remove(state.live.all(), slot_of(thread)));
    --state.live.size;
  }
  thread.state = Thread::State::vacant;
}

Thread& reserve_process() noexcept {
  Run& state = run();
  std::uint32_t slot = 0;
  while (slot < state.process_slots_used && state.processes[slot].id != 0) ++slot;
  if (slot == kMaxProcesses) give_up("starts a process past the limit of 256 at one time");
  state.process_slots_used = std::max(state.process_slots_used, slot + 1);
  state.processes[slot] = {.next_timer = kNever};
  return reserve_thread(slot);
}

void remove_process(std::uint32_t process) noexcept {
  while (Thread* const thread = find_thread([&](const Thread& other) { return other.process == process; }))
    remove_thread(*thread);
  run().processes[process].id = 0;
  run().kernel_changed = run().signal_sent = true;
  wake_robust_waiters();
}

void become(Thread& thread, const void* stack_top) noexcept {
  own_thread = &thread;
  own_process = thread.process;
  thread.id = static_cast<int>(system_call(SYS_gettid));
  thread.handle = pthread_self();
  thread.stack_top = address_of(stack_top);
}

void retire(Thread& self) noexcept {
  self.is_inside = true;
  block_signals(self);
  wake_all(pointer_to(self.handle));
  wake_robust_waiters();
  remove_thread(self);
  own_thread = nullptr;
  has_retired = true;
  announce_own_end();
  pass_on_from_the_dead();
}

}  // namespace ringside::hunt
