#include "hunt/runtime/linux/signals.hpp"

#include <bit>
#include <utility>

#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/lock_cycles.hpp"
#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "hunt/runtime/linux/verdict.hpp"
#include "interpose/glibc.hpp"

asm(".text\n nop\n.globl __restore_rt\n.hidden __restore_rt\n.type __restore_rt, @function\n"
    "__restore_rt:\n movq $15, %rax\n syscall\n.size __restore_rt, 9\n nop");

namespace ringside::hunt {
namespace {

using interpose::change_signal_mask;
using interpose::SignalAction;

constexpr SignalBits kFaults = kOwnSignals | bit_of(SIGBUS) | bit_of(SIGFPE) | bit_of(SIGILL) | bit_of(SIGTRAP);
/// The report shows where these signals were raised.
constexpr SignalBits kCrashes = (kFaults & ~bit_of(SIGTRAP)) | bit_of(SIGABRT);

constinit SignalActions own_actions{};
constinit interpose::SignalHandler runtime_handler = nullptr;

long set_real_action(int signal, const SignalAction& action) noexcept {
  return system_call(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalBits));
}

long install(Task& self, int signal, SignalAction action) noexcept {
  action.mask &= ~(bit_of(SIGKILL) | bit_of(SIGSTOP));
  const bool is_own = (bit_of(signal) & kOwnSignals) != 0;
  SignalAction real = action;
  if (is_own || (action.is_default() ? (bit_of(signal) & kCrashes) != 0 : !action.is_ignored())) {
    const unsigned long flags = SA_SIGINFO | SA_RESTART | SignalAction::kHasRestorer | (is_own ? SA_NODEFER : 0);
    real = {runtime_handler, (action.flags | flags) & ~SA_RESETHAND, return_from_signal,
            is_own ? 0 : action.mask & ~kOwnSignals};
  }
  const long result = set_real_action(signal, real);
  if (result == 0) (*self.actions)[signal] = action;
  return result;
}

void defer(Task& self, int signal, const siginfo_t& details, ucontext_t& context) noexcept {
  wait_out_watchdog(signal);
  change_signal_mask(SIG_SETMASK, interpose::kAllSignals);
  system_call(SYS_rt_tgsigqueueinfo, system_call(SYS_getpid), self.id, signal, &details);
  self.deferred_signals |= bit_of(signal);
  interpose::mask_in(context) |= bit_of(signal);
  note_deferred_signal();
}

void die_of(Task* self, int signal, ucontext_t& context) noexcept {
  // The signal stays blocked until this handler returns, so that a debugger or a core file shows the program's frame.
  change_signal_mask(SIG_SETMASK, interpose::kAllSignals);
  if (self != nullptr) {
    set_inside(*self, true);
    end_survey();
    blame_own_program();
    take_note_of(*self, Note::Kind::culprit).values[0] = static_cast<std::uint64_t>(signal);
    if ((bit_of(signal) & kOwnSignals) != 0) alert_debugger();  // gdb is told not to stop at these signals.
  }
  set_real_action(signal, {});
  interpose::mask_in(context) &= ~bit_of(signal);
  system_call(SYS_tkill, system_call(SYS_gettid), signal);
}

void run_handler(Task& self, int signal, siginfo_t& details, ucontext_t& context) {
  const SignalAction action = (*self.actions)[signal];
  const bool was_inside = is_inside(self);
  set_inside(self, true);
  note_signal_taken(details);
  if (scheduler->is_turn_traced() && !interpose::is_signal_of_glibc(signal)) {
    Note& note = take_note_of(self, Note::Kind::handler);
    note.object = place_of(reinterpret_cast<std::uintptr_t>(action.handler));
    note.values[0] = static_cast<std::uint64_t>(signal);
  }
  observe_input(self, Channel::shared);
  if ((action.flags & SA_RESETHAND) != 0) install(self, signal, {nullptr, action.flags, action.restorer, action.mask});
  const SignalBits hidden_before = self.hidden_mask;
  self.hidden_mask |= (action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : bit_of(signal))) & kOwnSignals;
  if ((bit_of(signal) & kOwnSignals) != 0) change_signal_mask(SIG_BLOCK, action.mask & ~kOwnSignals);
  const std::optional<std::uint16_t> announced = std::exchange(self.announced_call, std::nullopt);
  const std::optional<std::uint16_t> interrupted = std::exchange(self.system_call_number, std::nullopt);
  const bool had_temporary_mask = std::exchange(self.has_temporary_mask, false);
  const bool is_programs_own =
      signal != SIGCHLD && (bit_of(signal) & kCrashes) == 0 && !interpose::is_signal_of_glibc(signal);
  scheduler->outcome.has_run_a_handler |= is_programs_own;
  if (is_programs_own) probe_c_library(true), renew_probes();
  ++self.handlers_running;
  leave(self);
  action.handler(signal, &details, &context);
  Task& returning = *current;  // The handler may have forked.
  set_inside(returning, true);
  returning.handlers_running = std::max(returning.handlers_running, 1U) - 1;
  if (is_programs_own) probe_c_library(false), renew_probes();
  returning.announced_call = announced;
  returning.system_call_number = interrupted;
  returning.has_temporary_mask = had_temporary_mask;
  SignalBits& mask = interpose::mask_in(context);
  // When several signals arrive together, the kernel nests their frames, each at the start of the previous handler. A
  // temporary mask ends when the bottom frame returns, so no further signal may be delivered under that mask.
  const bool is_stacked = context.uc_mcontext.gregs[REG_RIP] == reinterpret_cast<greg_t>(runtime_handler);
  if (had_temporary_mask && !is_stacked) mask = interpose::kAllSignals;
  mask = hide_own_signals(returning, mask | hidden_before);
  if (!was_inside) leave_trap(returning);
}

}  // namespace

void install_handlers(Task& self, interpose::SignalHandler handler) noexcept {
  runtime_handler = handler;
  self.actions = &own_actions;
  for (SignalBits left = kCrashes; left != 0; left &= left - 1) {
    const int signal = std::countr_zero(left) + 1;
    SignalAction inherited;
    system_call(SYS_rt_sigaction, signal, nullptr, &inherited, sizeof(SignalBits));
    install(self, signal, inherited);
  }
  self.hidden_mask |= change_signal_mask(SIG_UNBLOCK, kOwnSignals) & kOwnSignals;
}

void deliver_signal(int signal, siginfo_t& details, ucontext_t& context) {
  Task* const self = task_with_id(static_cast<int>(system_call(SYS_gettid)));
  if (self == nullptr) return die_of(nullptr, signal, context);
  const bool is_fault = (bit_of(signal) & kFaults) != 0 && details.si_code > 0;
  const bool is_masked = (self->hidden_mask & bit_of(signal)) != 0;
  const SignalAction& action = (*self->actions)[signal];
  if (is_fault) {
    if (action.is_default() || action.is_ignored() || is_masked) return die_of(self, signal, context);
  } else if (is_masked) {
    (details.si_code == SI_TKILL ? self->held_signals.for_thread : self->held_signals.for_process) |= bit_of(signal);
    return;
  } else if (action.is_ignored()) {
    return;
  } else if (is_inside(*self) || self != current) {
    return defer(*self, signal, details, context);
  } else if (action.is_default()) {
    return die_of(self, signal, context);
  }
  run_handler(*self, signal, details, context);
}

long swap_action(Task& self, int signal, const SignalAction* wanted, SignalAction& before) noexcept {
  if (const long error = system_call(SYS_rt_sigaction, signal, nullptr, &before, sizeof(SignalBits))) return error;
  if (before.handler == runtime_handler) before = (*self.actions)[signal];
  if (wanted == nullptr) return 0;
  while (wanted->is_ignored() && (self.held_signals.all() & bit_of(signal)) != 0)
    self.held_signals.take_one(bit_of(signal));
  // An ignored signal from a timer is discarded, and the timer would wait for ever for its signal to be taken.
  if (before.is_ignored() || wanted->is_ignored()) restart_timers_of(signal);
  const bool is_programs_own = (bit_of(signal) & kCrashes) == 0 && !interpose::is_signal_of_glibc(signal);
  if (is_programs_own && !wanted->is_default() && !wanted->is_ignored()) expect_broken_waits(), note_own_handler();
  return install(self, signal, *wanted);
}

SignalBits hide_own_signals(Task& self, SignalBits mask) noexcept {
  self.hidden_mask = mask & kOwnSignals;
  for (const int signal : {SIGSEGV, SIGSYS}) {
    if ((self.held_signals.all() & ~mask & bit_of(signal)) == 0) continue;
    self.held_signals.take_one(bit_of(signal));
    wait_out_watchdog(signal);
    system_call(SYS_tkill, self.id, signal);
  }
  return mask & ~kOwnSignals;
}

void run_deferred_handlers_now(Task& self) {
  self.awaited_descriptor.reset();
  leave(self);
  if (current != &self) give_up("returns from a signal handler in a child process that the handler made");
  set_inside(self, true);
}

bool do_deferred_handlers_restart(const Task& self) noexcept {
  // The kernel delivers the lowest signal first, and that one decides.
  return ((*self.actions)[std::countr_zero(self.deferred_signals.load()) + 1].flags & SA_RESTART) != 0;
}

void trap_cycle_counter(bool is_on) noexcept {
  system_call(SYS_prctl, PR_SET_TSC, is_on ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
}

}  // namespace ringside::hunt
