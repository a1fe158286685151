// Raw system calls for Linux on x86-64. The C library's wrappers are avoided because they set errno, act on
// cancellation, and may themselves be hooked.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <type_traits>

#include "interpose/address.hpp"
#include "interpose/system_call.hpp"

namespace ringside::interpose {

template <typename Argument>
long as_word(Argument argument) noexcept {
  if constexpr (std::is_null_pointer_v<Argument>) {
    return 0;
  } else if constexpr (std::is_pointer_v<Argument>) {
    return reinterpret_cast<long>(argument);
  } else {
    return static_cast<long>(argument);
  }
}

template <typename... Arguments>
SystemCall call_of(long number, Arguments... arguments) noexcept {
  return {number, {as_word(arguments)...}};
}

/// Returns a negated error number when it fails.
inline long system_call(const SystemCall& call) noexcept {
  long result = call.number;
  register long fourth asm("r10") = call.words[3];
  register long fifth asm("r8") = call.words[4];
  register long sixth asm("r9") = call.words[5];
  asm volatile("syscall"
               : "+a"(result)
               : "D"(call.words[0]), "S"(call.words[1]), "d"(call.words[2]), "r"(fourth), "r"(fifth), "r"(sixth)
               : "rcx", "r11", "memory");
  return result;
}

template <typename... Arguments>
long system_call(long number, Arguments... arguments) noexcept {
  return system_call(call_of(number, arguments...));
}

inline timespec to_timespec(std::chrono::nanoseconds time) noexcept {
  return {time.count() / 1'000'000'000, time.count() % 1'000'000'000};
}

inline void sleep_really(std::chrono::nanoseconds length) noexcept {
  const timespec time = to_timespec(length);
  system_call(SYS_nanosleep, &time, nullptr);
}

/// Returns when the word is no longer `value`, at the timeout, or spuriously.
inline void futex_wait(const void* word, std::uint32_t value, const timespec* limit = nullptr) noexcept {
  system_call(SYS_futex, word, FUTEX_WAIT, value, limit);
}
inline void futex_wake(const void* word) noexcept { system_call(SYS_futex, word, FUTEX_WAKE, 1); }

/// The kernel's set of signals, which is the first word of a sigset_t.
using SignalBits = std::uint64_t;
inline constexpr int kLastSignal = 64;
inline constexpr SignalBits kAllSignals = ~SignalBits{0};

constexpr SignalBits bit_of(int signal) noexcept { return SignalBits{1} << (signal - 1); }
inline SignalBits& mask_in(ucontext_t& context) noexcept { return context.uc_sigmask.__val[0]; }

/// Returns the mask that the thread had.
inline SignalBits change_signal_mask(int how, SignalBits bits) noexcept {
  SignalBits before = 0;
  system_call(SYS_rt_sigprocmask, how, &bits, &before, sizeof bits);
  return before;
}

inline SignalBits pending_signals() noexcept {
  SignalBits pending = 0;
  system_call(SYS_rt_sigpending, &pending, sizeof pending);
  return pending;
}

using SignalHandler = void (*)(int, siginfo_t*, void*);

/// As rt_sigaction takes it.
struct SignalAction {
  static constexpr unsigned long kHasRestorer = 0x0400'0000;

  [[nodiscard]] bool is_default() const noexcept { return handler == nullptr; }
  [[nodiscard]] bool is_ignored() const noexcept { return reinterpret_cast<std::uintptr_t>(handler) == 1; }

  SignalHandler handler = nullptr;
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  SignalBits mask = 0;
};

/// `si_code` of the SIGSYS by which syscall user dispatch reports a call.
inline constexpr int kUserDispatchCode = 2;
inline constexpr int kSyscallInstructionBytes = 2;
/// The size of the kernel's ucontext, which is a prefix of glibc's ucontext_t.
inline constexpr std::size_t kKernelContextBytes = offsetof(ucontext_t, uc_sigmask) + sizeof(SignalBits);
static_assert(kKernelContextBytes == 304);

/// The size of the floating-point and vector state in a signal frame.
/// The kernel stores it in the FXSAVE area's spare bytes.
inline std::size_t vector_state_bytes(const ucontext_t& context) noexcept {
  constexpr std::uint32_t kHasExtendedState = 0x4650'5853;
  const std::uint32_t* const spare = pointer_to<const std::uint32_t>(address_of(context.uc_mcontext.fpregs) + 464);
  return spare[0] == kHasExtendedState ? spare[1] : sizeof(_libc_fpstate);
}

/// The call that a thread has just been stopped at.
inline SystemCall call_in(const ucontext_t& context) noexcept {
  const greg_t* const registers = context.uc_mcontext.gregs;
  return call_of(static_cast<int>(registers[REG_RAX]), registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                 registers[REG_R10], registers[REG_R8], registers[REG_R9]);
}

/// Whether the kernel could read this object without EFAULT. The probe is an invalid rt_sigprocmask call, which copies
/// its mask in before it rejects the first argument.
inline bool is_readable(const void* object, std::size_t bytes) noexcept {
  const auto is_mapped = [](std::uintptr_t address) {
    return address >= kPageBytes && system_call(SYS_rt_sigprocmask, -1, address / 8 * 8, nullptr, 8) != -EFAULT;
  };
  const std::uintptr_t first = address_of(object);
  const std::uintptr_t last = first + bytes - 1;
  return is_mapped(first) && (last / kPageBytes == first / kPageBytes || is_mapped(last));
}

/// Like is_readable(), for an object that is about to be written. The probe may overwrite the first and the last byte.
inline bool is_writable(void* object, std::size_t bytes) noexcept {
  const std::uintptr_t first = address_of(object);
  const std::uintptr_t last = first + bytes - 1;
  return system_call(SYS_rt_sigpending, first, 1) == 0 &&
         (last / kPageBytes == first / kPageBytes || system_call(SYS_rt_sigpending, last, 1) == 0);
}

/// A clock id below zero names the CPU time of a process or a thread.
struct CpuClock {
  explicit CpuClock(clockid_t clock) noexcept
      : id(clock < 0 ? ~(clock >> 3) : 0), is_thread(clock < 0 ? (clock & 4) != 0 : clock == CLOCK_THREAD_CPUTIME_ID) {}

  static bool is_one(clockid_t clock) noexcept {
    return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || (clock < 0 && (clock & 7) != 3);
  }
  [[nodiscard]] clockid_t number() const noexcept { return ~id * 8 | (is_thread ? 6 : 2); }

  int id;  ///< Zero for the caller.
  bool is_thread;
};

}  // namespace ringside::interpose
