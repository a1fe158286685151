// syscall(): futexes, and the calls that some libraries make by number.
#include <sys/epoll.h>
#include <unistd.h>

#include "hunt/runtime/hooks/hook.hpp"
#include "hunt/runtime/verdict.hpp"
#include "interpose/system_call.hpp"

using namespace ringside::hunt;
using ringside::interpose::FutexCall;
using ringside::interpose::SystemCall;

namespace {

long wait_on_futex(Thread& self, Caller caller, const FutexCall& call) {
  step(self, Operation::futex_wait, call.word, caller);
  if (!is_valid(call.timeout)) return -EINVAL;
  observe_system_call(self);
  if (__atomic_load_n(call.word, __ATOMIC_RELAXED) != call.value) return -EAGAIN;
  const Woken woken = block(self, {.object = call.word,
                                   .deadline = (call.is_absolute ? deadline_at : deadline_in)(call.timeout),
                                   .bitset = call.bitset,
                                   .is_shared = call.is_shared});
  observe_system_call(self);
  return woken == Woken::timed_out ? -ETIMEDOUT : woken == Woken::interrupted ? -EINTR : 0;
}

long wake_futex(Thread& self, Caller caller, const FutexCall& call) {
  step(self, Operation::futex_wake, call.word, caller);
  observe_system_call(self);
  const int count = wake(call.word, std::max(call.value, 1), &self, call.bitset);
  // A waiter that made its own system call is polled.
  run().kernel_changed = true;
  proceed(self, caller);
  return count;
}

long use_futex(Thread& self, Caller caller, const FutexCall& call) {
  if (call.kind == FutexCall::Kind::other) give_up("uses a futex operation other than wait and wake");
  return (call.kind == FutexCall::Kind::wait ? wait_on_futex : wake_futex)(self, caller, call);
}

}  // namespace

RINGSIDE_HOOK long syscall(long number, ...) noexcept {
  va_list rest;
  va_start(rest, number);
  const SystemCall call(number, rest);
  va_end(rest);
  Thread* const self = scheduled();
  if (self == nullptr) return call.pass_to(RINGSIDE_REAL(syscall));
  const auto integer = [&](int position) { return static_cast<int>(call.words[position]); };
  const auto size = [&](int position) { return static_cast<std::size_t>(call.words[position]); };
  switch (number) {
    case SYS_futex: return ringside::interpose::with_errno(use_futex(*self, RINGSIDE_CALLER, FutexCall(call)));
    case SYS_sched_yield: return sched_yield();
    case SYS_getrandom: return fill_randomly(*self, call.pointer<void>(0), size(1));
    case SYS_clock_gettime: return clock_gettime(integer(0), call.pointer<timespec>(1));
    case SYS_nanosleep: return nanosleep(call.pointer<timespec>(0), call.pointer<timespec>(1));
    case SYS_read: return read(integer(0), call.pointer<void>(1), size(2));
    case SYS_write: return write(integer(0), call.pointer<void>(1), size(2));
    case SYS_epoll_wait: return epoll_wait(integer(0), call.pointer<epoll_event>(1), integer(2), integer(3));
    case SYS_sched_getaffinity:
      return sched_getaffinity(integer(0), size(1), call.pointer<cpu_set_t>(2)) == 0 ? call.words[1] : -1;
    // The kernel would do the work beside the running thread. Libraries have another way for older kernels.
    case SYS_io_uring_setup: return by_errno(ENOSYS);
    case SYS_fork:
    case SYS_clone:
    case SYS_clone3: give_up("starts a thread or a process by a raw system call");
    case SYS_membarrier: observe_barrier_on_all_threads(); break;
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill: run().kernel_changed = run().signal_sent = true; break;
    default: break;
  }
  return call.pass_to(RINGSIDE_REAL(syscall));
}
