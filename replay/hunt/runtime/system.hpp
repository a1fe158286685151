// System calls made directly. The C library's wrappers set errno, act on a cancellation, and may be hooks themselves.
#pragma once

#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>

#include <bit>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <type_traits>

namespace ringside::hunt {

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

/// Returns a negated error number when it fails.
template <typename... Arguments>
long system_call(long number, Arguments... arguments) noexcept {
  const long words[6] = {as_word(arguments)...};
  register long fourth asm("r10") = words[3];
  register long fifth asm("r8") = words[4];
  register long sixth asm("r9") = words[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth), "r"(sixth)
               : "rcx", "r11", "memory");
  return number;
}

inline std::uintptr_t address_of(const volatile void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

template <typename Pointee = void>
Pointee* pointer_to(std::uintptr_t address) noexcept {
  return reinterpret_cast<Pointee*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// The linker defines these for each library.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start, __etext;

inline bool is_in_runtime(std::uintptr_t code) noexcept {
  return code >= address_of(&__ehdr_start) && code < address_of(&__etext);
}

inline timespec to_timespec(std::chrono::nanoseconds time) noexcept {
  return {time.count() / 1'000'000'000, time.count() % 1'000'000'000};
}

inline void sleep_really(std::chrono::nanoseconds length) noexcept {
  const timespec time = to_timespec(length);
  system_call(SYS_nanosleep, &time, nullptr);
}

/// Returns when the word is no longer `value`, at the limit, or for no reason.
inline void futex_wait(const void* word, std::uint32_t value, const timespec* limit = nullptr) noexcept {
  system_call(SYS_futex, word, FUTEX_WAIT, value, limit);
}
inline void futex_wake(const void* word) noexcept { system_call(SYS_futex, word, FUTEX_WAKE, 1); }

/// An error on the descriptor counts too, since a call would not block then.
inline bool is_ready(int descriptor, short events, int milliseconds = 0) noexcept {
  pollfd entry{descriptor, events, 0};
  return system_call(SYS_poll, &entry, 1, milliseconds) != 0;
}

/// Whether all its threads have ended, even if its parent has not waited for it yet.
inline bool has_ended(int process, int milliseconds = 0) noexcept {
  const long descriptor = system_call(SYS_pidfd_open, process, 0);
  if (descriptor < 0) return descriptor == -ESRCH;
  const bool is_over = is_ready(static_cast<int>(descriptor), POLLIN, milliseconds);
  system_call(SYS_close, descriptor);
  return is_over;
}

/// The kernel's set of signals, which is the first word of a sigset_t.
using SignalBits = std::uint64_t;

constexpr SignalBits bit_of(int signal) noexcept { return SignalBits{1} << (signal - 1); }
inline SignalBits bits_of(const sigset_t& set) noexcept { return set.__val[0]; }

/// Returns the mask that the thread had.
inline SignalBits change_signal_mask(int how, SignalBits bits) noexcept {
  SignalBits before = 0;
  system_call(SYS_rt_sigprocmask, how, &bits, &before, sizeof bits);
  return before;
}

}  // namespace ringside::hunt
