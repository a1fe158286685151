// The instructions that differ between processors.
#pragma once

#include <atomic>
#include <cstdint>

#include <ringside/types.hpp>

namespace ringside::detail {

/// The processor may read the counter before earlier instructions have finished.
inline Ticks read_counter() noexcept {
#if defined(__x86_64__)
  return static_cast<Ticks>(__builtin_ia32_rdtsc());
#elif defined(__aarch64__)
  std::int64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return Ticks{ticks};
#else
  return Ticks{};
#endif
}

inline Ticks read_counter_in_order() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_lfence();
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#endif
  return read_counter();
}

inline void pause(std::uint32_t count) noexcept {
  for (; count != 0; --count) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#else
    std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
  }
}

}  // namespace ringside::detail
