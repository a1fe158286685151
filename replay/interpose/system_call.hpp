// A system call's number and arguments, and what those of a futex call mean.
#pragma once

#include <linux/futex.h>

#include <cerrno>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <ctime>

namespace ringside::interpose {

struct SystemCall {
  /// From the variadic arguments of syscall(). It always reads six, as the C library does.
  static SystemCall from_list(long number, va_list rest) noexcept {
    SystemCall call{number};
    for (long& word : call.words) word = va_arg(rest, long);
    return call;
  }

  template <typename Pointee>
  [[nodiscard]] Pointee* pointer(int position) const noexcept {
    return reinterpret_cast<Pointee*>(words[position]);  // NOLINT(performance-no-int-to-ptr)
  }
  [[nodiscard]] int integer(int position) const noexcept { return static_cast<int>(words[position]); }
  [[nodiscard]] std::size_t size(int position) const noexcept { return static_cast<std::size_t>(words[position]); }

  /// The same call with one argument changed.
  [[nodiscard]] SystemCall with(int position, long word) const noexcept {
    SystemCall changed = *this;
    changed.words[position] = word;
    return changed;
  }
  [[nodiscard]] SystemCall with(int position, const void* argument) const noexcept {
    return with(position, reinterpret_cast<long>(argument));
  }

  long pass_to(long (*real)(long, ...)) const noexcept {
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  }

  long number = 0;
  long words[6]{};
};

/// From the kernel's convention, a negated error, to the C library's.
inline long with_errno(long result) noexcept {
  constexpr long kHighestError = 4095;
  if (result >= 0 || result < -kHighestError) return result;
  errno = static_cast<int>(-result);
  return -1;
}

struct FutexCall {
  enum class Kind : std::uint8_t { wait, wake, other };

  explicit FutexCall(const SystemCall& call) noexcept
      : command(call.integer(1) & FUTEX_CMD_MASK), word(call.pointer<int>(0)), value(call.integer(2)) {
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) kind = Kind::wait;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) kind = Kind::wake;
    if (kind == Kind::wait || takes_ownership()) timeout = call.pointer<const timespec>(3);
    if (command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET)
      bitset = static_cast<std::uint32_t>(call.words[5]);
    is_absolute = command != FUTEX_WAIT;
    is_shared = (call.words[1] & FUTEX_PRIVATE_FLAG) == 0;
    if ((call.words[1] & FUTEX_CLOCK_REALTIME) != 0 || command == FUTEX_LOCK_PI) clock = CLOCK_REALTIME;
  }

  /// Whether it waits for a lock with priority inheritance.
  [[nodiscard]] bool takes_ownership() const noexcept { return command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2; }

  int command;
  Kind kind = Kind::other;
  int* word;
  int value;  ///< For a wait, the value expected in the word. For a wake, how many threads to wake.
  const timespec* timeout = nullptr;
  clockid_t clock = CLOCK_MONOTONIC;
  std::uint32_t bitset = FUTEX_BITSET_MATCH_ANY;
  bool is_absolute = false;
  bool is_shared = false;  ///< With other processes.
};

}  // namespace ringside::interpose
