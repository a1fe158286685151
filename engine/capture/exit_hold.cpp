#include "exit_hold.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include <ringside/detail/process_life.hpp>

namespace ringside::detail {
namespace {

constinit std::atomic<int> holds{0};
constinit std::atomic<bool> exiting{false};
[[maybe_unused]] const bool holds_end_at_forks =
    around_forks(nullptr, nullptr, [] { holds.store(0, std::memory_order_relaxed); });

// Windows has already killed the other threads by this point, so there is nothing to wait for.
#if !defined(_WIN32)
[[gnu::destructor]] void wait_for_holds() noexcept {
  exiting.store(true, std::memory_order_relaxed);
  while (holds.load(std::memory_order_relaxed) != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}
#endif

}  // namespace

ExitHold::ExitHold() noexcept { holds.fetch_add(1, std::memory_order_relaxed); }

ExitHold::~ExitHold() { holds.fetch_sub(1, std::memory_order_relaxed); }

bool ExitHold::is_exiting() noexcept { return exiting.load(std::memory_order_relaxed); }

}  // namespace ringside::detail
