#include "hunt/runtime/linux/signal_calls.hpp"

#include <bit>

#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "interpose/glibc.hpp"

namespace ringside::hunt {
namespace {

constexpr SignalBits kUnblockable = bit_of(SIGKILL) | bit_of(SIGSTOP);

struct Addressee {
  int signal;
  std::optional<int> thread;
};

Addressee addressee_of(const Call& call) noexcept {
  if (call.number == SYS_tkill) return {call.integer(1), call.integer(0)};
  if (call.number == SYS_tgkill || call.number == SYS_rt_tgsigqueueinfo) return {call.integer(2), call.integer(1)};
  return {call.integer(1), std::nullopt};
}

long take_pending_signal(SignalBits set, siginfo_t& details) noexcept {
  if (const SignalBits held = current->held_signals.all() & set; held != 0) {
    details.si_signo = std::countr_zero(held) + 1;
    current->held_signals.take_one(bit_of(details.si_signo));
    return details.si_signo;
  }
  constexpr timespec kAtOnce{};
  return system_call(SYS_rt_sigtimedwait, &set, &details, &kAtOnce, sizeof set);
}

}  // namespace

long change_signal_action(Call& call) {
  const interpose::SignalAction* const wanted = call.pointer<interpose::SignalAction>(1);
  if (call.size(3) != sizeof(SignalBits)) return -EINVAL;
  if (wanted != nullptr && !can_read(wanted)) return -EFAULT;
  interpose::SignalAction before;
  if (const long error = swap_action(*current, call.integer(0), wanted, before)) return error;
  return copy_out_if_wanted(call.pointer<interpose::SignalAction>(2), before);
}

// Returning from the trap restores the mask and the alternate stack from the signal frame,
// so the next two functions change that frame.
long change_mask(Call& call) {
  SignalBits& mask = interpose::mask_in(*call.context);
  const SignalBits before = mask | current->hidden_mask;
  if (call.size(3) != sizeof(SignalBits)) return -EINVAL;
  if (const SignalBits* const bits = call.pointer<SignalBits>(1)) {
    if (!can_read(bits)) return -EFAULT;
    const int how = call.integer(0);
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    const SignalBits wanted = how == SIG_BLOCK ? before | *bits : how == SIG_UNBLOCK ? before & ~*bits : *bits;
    mask = hide_own_signals(*current, wanted & ~kUnblockable);
  }
  return copy_out_if_wanted(call.pointer<SignalBits>(2), before);
}

long change_signal_stack(Call& call) {
  const long result = call.pass();
  if (call.words[0] != 0) system_call(SYS_sigaltstack, nullptr, &call.context->uc_stack);
  return result;
}

long list_pending_signals(Call& call) {
  const long result = call.pass();
  if (result == 0 && call.size(1) == sizeof(SignalBits)) *call.pointer<SignalBits>(0) |= current->held_signals.all();
  return result;
}

/// rt_sigreturn is trapped only for a frame that the program built itself. The call is repeated from the runtime's
/// code, which is not trapped.
long end_signal_handler(Call& call) {
  greg_t* const registers = call.context->uc_mcontext.gregs;
  SignalBits& mask = interpose::mask_in(*pointer_to<ucontext_t>(registers[REG_RSP]));
  mask = hide_own_signals(*current, mask);
  registers[REG_RIP] = reinterpret_cast<greg_t>(return_from_signal);
  return 0;
}

long send_signal(Call& call) {
  Task& self = *current;
  const Addressee addressee = addressee_of(call);
  // A signal to the calling thread is not a step, since no other thread can observe it. glibc's internal signals are
  // part of a call that is a step already.
  const bool is_step = addressee.thread != self.id && !interpose::is_signal_of_glibc(addressee.signal);
  if (is_step) call.step(Operation::signal);
  if (is_step && addressee.signal != 0 && scheduler->is_turn_traced())
    scheduler->host.take_note(Note::Kind::signal_sent).values[0] = static_cast<std::uint64_t>(addressee.signal);
  observe_output(self, Channel::shared);
  wait_out_watchdog(addressee.signal);
  self.is_signalling = true;
  const long result = call.pass();
  if (baton->holder != slot_of(self)) park(self);
  self.is_signalling = false;
  if (result == 0 && addressee.signal != 0) {
    const bool reaches_one_thread = addressee.thread && addressee.signal != SIGCONT;
    settle_signals(reaches_one_thread ? task_with_id(*addressee.thread) : nullptr);
  }
  return result;
}

long await_signal(Call& call) {
  const timespec* const limit = call.pointer<timespec>(2);
  if (call.size(3) != sizeof(SignalBits)) return -EINVAL;
  if (!can_read(call.pointer<SignalBits>(0))) return -EFAULT;
  if (const long error = check_time(limit)) return error;
  const SignalBits set = *call.pointer<SignalBits>(0);
  Task& self = *current;
  auto has_come = [&] { return ((interpose::pending_signals() | self.held_signals.all()) & set) != 0; };
  Wait wait = Call::until(has_come, deadline_in(limit));
  wait.needs_a_signal = true;
  siginfo_t details{};
  long signal = 0;
  while ((signal = take_pending_signal(set, details)) == -EAGAIN) {
    if (const long error = call.wait(wait, OnSignal::fails)) return error == -ETIMEDOUT ? -EAGAIN : error;
  }
  if (signal < 0) return signal;
  note_signal_taken(details);
  observe_input(self, Channel::shared);
  const long error = copy_out_if_wanted(call.pointer<siginfo_t>(1), details);
  return error != 0 ? error : signal;
}

long await_handler(Call& call) {
  const bool has_mask = call.number == SYS_rt_sigsuspend;
  if (has_mask && call.words[0] == 0) return call.pass();
  const TemporaryMask mask(has_mask ? call.pointer<SignalBits>(0) : nullptr, call.size(1));
  long result = mask.error();
  while (result == 0) result = call.wait({}, OnSignal::fails);
  return mask.finish(result);
}

TemporaryMask::TemporaryMask(const SignalBits* mask, std::size_t bytes) noexcept {
  if (mask == nullptr) return;
  error_ = bytes != sizeof(SignalBits) ? -EINVAL : can_read(mask) ? 0 : -EFAULT;
  if (error_ != 0) return;
  hidden_before_ = current->hidden_mask;
  current->deferred_signals = 0;
  interpose::change_signal_mask(SIG_SETMASK, *mask & ~kOwnSignals);
  hide_own_signals(*current, *mask);
}

long TemporaryMask::finish(long result) const {
  if (!hidden_before_) return result;
  current->has_temporary_mask = true;
  if (result == -EINTR) run_deferred_handlers(*current);
  current->has_temporary_mask = false;
  hide_own_signals(*current, *hidden_before_);
  return result;
}

}  // namespace ringside::hunt
