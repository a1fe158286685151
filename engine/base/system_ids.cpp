#include <ringside/detail/system_ids.hpp>

#include <atomic>

#if defined(_WIN32)
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace ringside::detail {

std::uint32_t this_thread_id() noexcept {
#if defined(_WIN32)
  return GetCurrentThreadId();
#elif defined(__linux__)
  return static_cast<std::uint32_t>(gettid());
#else
  static std::atomic<std::uint32_t> count{0};
  return count.fetch_add(1, std::memory_order_relaxed) + 1;
#endif
}

std::uint32_t this_process_id() noexcept {
#if defined(_WIN32)
  return GetCurrentProcessId();
#else
  return static_cast<std::uint32_t>(getpid());
#endif
}

}  // namespace ringside::detail
