// Sending signals, waiting for them, and their handlers and masks.
#include <csignal>

#include "hunt/runtime/census.hpp"
#include "hunt/runtime/hooks/hook.hpp"
#include "hunt/runtime/signals.hpp"

using namespace ringside::hunt;

namespace {

/// SIGKILL is the one signal that acts on a parked process.
void bury_the_killed(pid_t target) noexcept {
  const long group = target == 0 ? system_call(SYS_getpgid, 0) : -target;
  for (std::uint32_t slot = 0; slot < run().process_slots_used; ++slot) {
    const int id = run().processes[slot].id;
    const bool was_hit = id != 0 && (id == target || system_call(SYS_getpgid, id) == group);
    if (was_hit && has_ended(id, 10'000)) remove_process(slot);
  }
}

template <typename Call>
int send_signal(Thread& self, Caller caller, int signal, std::optional<pid_t> target, Call call) {
  step(self, Operation::signal, nullptr, caller);
  observe_output(self);
  run().kernel_changed = run().signal_sent = true;
  const int result = call();
  const int error = errno;
  if (result == 0 && signal == SIGKILL && target) bury_the_killed(*target);
  // Once more, since a handler on this thread may have taken steps.
  run().kernel_changed = run().signal_sent = true;
  proceed(self, caller);
  errno = error;
  return result;
}

/// Returns the signal, or a negated error.
int await_signal(Thread& self, Caller caller, const sigset_t* set, siginfo_t* details, SimulatedTime deadline) {
  step(self, Operation::wait_signal, nullptr, caller);
  for (constexpr timespec kAtOnce{};;) {
    const long signal = system_call(SYS_rt_sigtimedwait, set, details, &kAtOnce, sizeof(SignalBits));
    if (signal > 0) observe_input(self);
    if (signal != -EAGAIN || deadline <= now()) return static_cast<int>(signal);
    if (ran_a_handler(block_cancellably(self, {.deadline = deadline, .awaited_signals = bits_of(*set)}))) return -EINTR;
  }
}

int wait_for_signal(Thread& self, Caller caller, const sigset_t* set, int* signal) {
  int result = -EINTR;
  while (result == -EINTR) result = await_signal(self, caller, set, nullptr, kNever);
  if (result > 0) *signal = result;
  return result > 0 ? 0 : -result;
}

int signal_or_errno(int result) noexcept { return result > 0 ? result : by_errno(-result); }

int suspend(Thread& self, Caller caller, const sigset_t* mask) {
  step(self, Operation::wait_signal, nullptr, caller);
  while (!ran_a_handler(block_cancellably(self, {.mask = mask}))) continue;
  return by_errno(EINTR);
}

/// The kernel kills a thread that has SIGSEGV blocked when it reads the cycle counter.
template <typename Call>
int change_mask(const sigset_t* set, Call call) noexcept {
  sigset_t open = set != nullptr ? *set : sigset_t{};
  sigdelset(&open, SIGSEGV);
  return call(set != nullptr ? &open : nullptr);
}

sighandler_t set_simple_handler(int signal, sighandler_t handler) noexcept {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  struct sigaction before{};
  return change_action(signal, &action, &before) == 0 ? before.sa_handler : SIG_ERR;
}

}  // namespace

// clang-format off
RINGSIDE_SCHEDULED(int, kill, (pid_t target, int number) noexcept, (target, number),
                   send_signal(self, caller, number, target, [&] { return RINGSIDE_REAL(kill)(target, number); }))
RINGSIDE_SCHEDULED(int, sigqueue, (pid_t target, int number, sigval value) noexcept, (target, number, value),
                   send_signal(self, caller, number, target, [&] { return RINGSIDE_REAL(sigqueue)(target, number, value); }))
RINGSIDE_SCHEDULED(int, pthread_kill, (pthread_t handle, int number) noexcept, (handle, number),
                   send_signal(self, caller, number, {}, [&] { return RINGSIDE_REAL(pthread_kill)(handle, number); }))
RINGSIDE_HOOK int killpg(pid_t group, int number) noexcept { return group < 0 ? by_errno(EINVAL) : kill(-group, number); }

RINGSIDE_SCHEDULED(int, sigwait, (const sigset_t* set, int* number), (set, number),
                   wait_for_signal(self, caller, set, number))
RINGSIDE_SCHEDULED(int, sigwaitinfo, (const sigset_t* set, siginfo_t* details), (set, details),
                   signal_or_errno(await_signal(self, caller, set, details, kNever)))
RINGSIDE_SCHEDULED(int, sigtimedwait, (const sigset_t* set, siginfo_t* details, const timespec* limit),
                   (set, details, limit), signal_or_errno(await_signal(self, caller, set, details, deadline_in(limit))))
RINGSIDE_SCHEDULED(int, sigsuspend, (const sigset_t* mask), (mask), suspend(self, caller, mask))

RINGSIDE_SCHEDULED(int, sigaction, (int number, const struct sigaction* action, struct sigaction* before) noexcept,
                   (number, action, before), change_action(number, action, before))
RINGSIDE_SCHEDULED(sighandler_t, signal, (int number, sighandler_t handler) noexcept, (number, handler),
                   set_simple_handler(number, handler))
RINGSIDE_SCHEDULED(int, sigprocmask, (int how, const sigset_t* set, sigset_t* before) noexcept, (how, set, before),
                   change_mask(set, [&](const sigset_t* open) { return RINGSIDE_REAL(sigprocmask)(how, open, before); }))
RINGSIDE_SCHEDULED(int, pthread_sigmask, (int how, const sigset_t* set, sigset_t* before) noexcept, (how, set, before),
                   change_mask(set, [&](const sigset_t* open) { return RINGSIDE_REAL(pthread_sigmask)(how, open, before); }))
// clang-format on
