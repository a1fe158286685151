#include "hunt/runtime/signals.hpp"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <x86intrin.h>

#include "hunt/runtime/debugger.hpp"
#include "hunt/runtime/hooks/real.hpp"
#include "hunt/runtime/notes.hpp"
#include "hunt/runtime/scheduler.hpp"
#include "hunt/runtime/stall.hpp"
#include "hunt/runtime/waits.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_init();

// The kernel returns from a handler through this. Unwinders know a signal frame by its bytes, and gdb by its name.
extern "C" void return_from_signal() asm("__restore_rt");
asm(".text\n nop\n.type __restore_rt, @function\n__restore_rt:\n movq $15, %rax\n syscall\n.size __restore_rt, 9");

namespace ringside::hunt {
namespace {

/// As rt_sigaction takes it.
struct KernelAction {
  Handler handler = nullptr;
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  SignalBits mask = 0;

  [[nodiscard]] bool is_default() const noexcept { return handler == nullptr; }
  [[nodiscard]] bool is_ignored() const noexcept { return reinterpret_cast<std::uintptr_t>(handler) == 1; }
};

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr SignalBits kIgnoredByDefault = bit_of(SIGCHLD) | bit_of(SIGURG) | bit_of(SIGWINCH) | bit_of(SIGCONT);

constinit struct sigaction programs_segv_action{};
constinit Handler cancellation_handler = nullptr;

KernelAction action_of(int signal) noexcept {
  KernelAction action;
  system_call(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalBits));
  return action;
}

void set_handler(int signal, Handler handler, unsigned long flags) noexcept {
  constexpr unsigned long kHasRestorer = 0x0400'0000;
  const KernelAction action{handler, flags | SA_SIGINFO | SA_RESTART | kHasRestorer, return_from_signal};
  system_call(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalBits));
}

// AddressSanitizer handles SIGSEGV itself, and installs that behind the hooks' back.
bool owns_segv() noexcept { return !has_address_sanitizer(); }

void note_crash_and_die(int signal, siginfo_t* /*details*/, void* /*context*/) {
  blame_own_program();
  if (region->orders.tracing.is_on) take_note(Note::Kind::culprit).values[0] = static_cast<std::uint64_t>(signal);
  // Blocked until this handler returns, so that a debugger or a core file shows the program's own frame.
  change_signal_mask(SIG_SETMASK, ~SignalBits{0});
  if (signal == SIGSEGV) alert_debugger();  // It is told to pass over this signal, for the cycle counter's sake.
  set_handler(signal, nullptr, 0);
  system_call(SYS_tkill, system_call(SYS_gettid), signal);
}

std::uint64_t cycles_for(std::uintptr_t code) noexcept {
  constexpr std::uintptr_t kLargestVdso = 4 << 12;
  Thread* const self = scheduled();
  // The C library reads the real clock through the kernel's own code, for its temporary names among other things.
  if (self == nullptr || code - getauxval(AT_SYSINFO_EHDR) < kLargestVdso) {
    trap_cycle_counter(false);
    const std::uint64_t cycles = __rdtsc();
    trap_cycle_counter(true);
    return cycles;
  }
  outcome().reads_cycle_counter = true;
  outcome().effort += kSwitchEffort;
  const std::array<std::uintptr_t, 2> frame{0, code};
  read_clock(*self, {frame.data()});
  return static_cast<std::uint64_t>(now().count()) + (std::uint64_t{1} << 40);
}

/// Carries out the instruction if it is rdtsc or rdtscp.
bool answers_cycle_counter(const siginfo_t& details, ucontext_t& context) noexcept {
  greg_t* const registers = context.uc_mcontext.gregs;
  const std::uintptr_t code = static_cast<std::uintptr_t>(registers[REG_RIP]);
  if (details.si_code != SI_KERNEL) return false;
  const unsigned char* const bytes = pointer_to<const unsigned char>(code);
  const bool is_plain = bytes[0] == 0x0F && bytes[1] == 0x31;
  const bool is_rdtscp = bytes[0] == 0x0F && bytes[1] == 0x01 && bytes[2] == 0xF9;
  if (!is_plain && !is_rdtscp) return false;
  const std::uint64_t cycles = cycles_for(code);
  registers[REG_RAX] = static_cast<std::uint32_t>(cycles);
  registers[REG_RDX] = static_cast<greg_t>(cycles >> 32);
  if (!is_plain) registers[REG_RCX] = 0;
  registers[REG_RIP] += is_plain ? 2 : 3;
  return true;
}

void on_segv(int signal, siginfo_t* details, void* context) {
  if (answers_cycle_counter(*details, *static_cast<ucontext_t*>(context))) return;
  const struct sigaction action = programs_segv_action;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return note_crash_and_die(signal, details, context);
  if ((action.sa_flags & SA_RESETHAND) != 0) programs_segv_action = {};
  action.sa_sigaction(signal, details, context);
}

void on_watchdog_signal(int signal, siginfo_t* details, void* context) {
  if (details->si_pid == region->server) return examine_stall(*static_cast<ucontext_t*>(context));
  if (cancellation_handler != nullptr) cancellation_handler(signal, details, context);
}

}  // namespace

bool has_address_sanitizer() noexcept { return __asan_init != nullptr; }

void install_handlers() noexcept {
  for (const int signal : kCrashSignals) {
    if (action_of(signal).is_default()) set_handler(signal, note_crash_and_die, 0);
  }
  if (owns_segv()) set_handler(SIGSEGV, on_segv, SA_NODEFER);
  reclaim_watchdog_signal();
}

void reclaim_watchdog_signal() noexcept {
  const KernelAction current = action_of(kWatchdogSignal);
  if (current.handler == on_watchdog_signal) return;
  if (!current.is_ignored()) cancellation_handler = current.handler;
  set_handler(kWatchdogSignal, on_watchdog_signal, 0);
}

void trap_cycle_counter(bool is_on) noexcept {
  if (owns_segv()) system_call(SYS_prctl, PR_SET_TSC, is_on ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
}

SignalBits with_own_signals_open(SignalBits mask) noexcept {
  return mask & ~(bit_of(SIGSEGV) | bit_of(kWatchdogSignal)) & kParkedMask;
}

int change_action(int signal, const struct sigaction* action, struct sigaction* before) noexcept {
  struct sigaction wanted = action != nullptr ? *action : programs_segv_action;
  if (signal == SIGSEGV && owns_segv()) {
    if (before != nullptr) *before = programs_segv_action;
    programs_segv_action = wanted;
    set_handler(SIGSEGV, on_segv, SA_NODEFER | (static_cast<unsigned>(wanted.sa_flags) & SA_ONSTACK));
    return 0;
  }
  sigdelset(&wanted.sa_mask, SIGSEGV);
  const int result = RINGSIDE_REAL(sigaction)(signal, action != nullptr ? &wanted : nullptr, before);
  if (result == 0 && before != nullptr && before->sa_sigaction == note_crash_and_die) *before = {};
  return result;
}

SignalBits pending_signals() noexcept {
  SignalBits pending = 0;
  system_call(SYS_rt_sigpending, &pending, sizeof pending);
  return pending;
}

std::optional<Woken> effect_of_pending_signals(SignalBits mask) noexcept {
  std::optional<Woken> effect;
  for (SignalBits open = pending_signals() & ~mask; open != 0; open &= open - 1) {
    const int signal = std::countr_zero(open) + 1;
    const KernelAction action = action_of(signal);
    if (action.is_ignored() || (action.is_default() && (kIgnoredByDefault & bit_of(signal)) != 0)) continue;
    if ((action.flags & SA_RESTART) == 0) return Woken::interrupted;
    effect = Woken::restarted;
  }
  return effect;
}

}  // namespace ringside::hunt
