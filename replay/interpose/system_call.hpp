// The arguments of syscall(), through which libstdc++, abseil and Rust reach futexes.
#pragma once

#include <linux/futex.h>

#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <ctime>

namespace ringside::interpose {

struct SystemCall {
  /// Takes six arguments whatever the call has, as the C library does.
  SystemCall(long call_number, va_list rest) noexcept : number(call_number) {
    for (long& word : words) word = va_arg(rest, long);
  }

  template <typename Pointee>
  [[nodiscard]] Pointee* pointer(int position) const noexcept {
    return reinterpret_cast<Pointee*>(words[position]);  // NOLINT(performance-no-int-to-ptr)
  }

  long pass_to(long (*real)(long, ...)) const noexcept {
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  }

  long number;
  long words[6]{};
};

/// From the kernel's convention, a negated error, to the C library's.
inline long with_errno(long result) noexcept {
  if (result >= 0) return result;
  errno = static_cast<int>(-result);
  return -1;
}

struct FutexCall {
  enum class Kind : std::uint8_t { wait, wake, other };

  explicit FutexCall(const SystemCall& call) noexcept
      : word(call.pointer<int>(0)), value(static_cast<int>(call.words[2])) {
    const int command = static_cast<int>(call.words[1]) & FUTEX_CMD_MASK;
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) kind = Kind::wait;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) kind = Kind::wake;
    if (kind == Kind::wait) timeout = call.pointer<const timespec>(3);
    if (command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET)
      bitset = static_cast<std::uint32_t>(call.words[5]);
    is_absolute = command == FUTEX_WAIT_BITSET;
    is_shared = (call.words[1] & FUTEX_PRIVATE_FLAG) == 0;
  }

  Kind kind = Kind::other;
  int* word;
  int value;  ///< What a wait expects in the word, or how many a wake is for.
  const timespec* timeout = nullptr;
  std::uint32_t bitset = FUTEX_BITSET_MATCH_ANY;
  bool is_absolute = false;
  bool is_shared = false;  ///< With other processes.
};

}  // namespace ringside::interpose
