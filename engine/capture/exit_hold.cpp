#include "exit_hold.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "system.hpp"

namespace ringside::detail {
namespace {

constinit std::atomic<int> holds{0};
constinit std::atomic<bool> exiting{false};

// Windows has ended the other threads by this time.
#if !defined(_WIN32)
[[gnu::destructor]] void wait_for_holds() noexcept {
  exiting.store(true, std::memory_order_relaxed);
  while (holds.load(std::memory_order_relaxed) != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}
#endif

}  // namespace

ExitHold::ExitHold() noexcept {
  [[maybe_unused]] static const bool once = in_forked_children([] { holds.store(0, std::memory_order_relaxed); });
  holds.fetch_add(1, std::memory_order_relaxed);
}

ExitHold::~ExitHold() { holds.fetch_sub(1, std::memory_order_relaxed); }

bool ExitHold::is_exiting() noexcept { return exiting.load(std::memory_order_relaxed); }

}  // namespace ringside::detail
