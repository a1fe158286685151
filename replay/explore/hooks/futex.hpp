// Waiting for a value to change, and waking those who do.
#pragma once

#include <cstdint>
#include <ctime>

#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

inline constexpr std::uint32_t kAnyBits = ~0U;

struct FutexWait {
  Address queue;  ///< The object whose model word holds the sleepers.
  Operation load;
  Value expected;
  const timespec* timeout = nullptr;
  bool is_absolute = true;
  std::uint32_t bitset = kAnyBits;
};

/// These two return what the kernel would: an error is negative.
long futex_wait(Thread& thread, const FutexWait& wait, Address caller);
long futex_wake(Thread& thread, Address queue, int count, std::uint32_t bitset, Address caller);

}  // namespace ringside::explorer
