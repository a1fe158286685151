// The shipped spin lock, and the thread that calibrates its waits.
#include <cstdint>
#include <thread>

#include <ringside/spin_calibrator.hpp>
#include <ringside/spin_lock.hpp>

#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

void spin_lock() {
  SpinLock lock;
  int guarded = 0;
  const auto add_one = [&] {
    while (!lock.try_lock()) std::this_thread::yield();
    ++guarded;
    lock.unlock();
  };
  in_parallel(add_one, add_one);
  require(guarded == 2, "the lock excludes");
}

// If the service sees the wake-up but not the stop request, it sleeps for ever, and the explorer reports a deadlock.
void stop_against_the_service() {
  ManualClock clock;
  SpinCalibrator calibrator(clock, [](std::uint32_t) { require(false, "no pass runs without a request"); });
  const SpinService service({}, calibrator);
}

}  // namespace

void add_spin_checks(Checks& checks) {
  checks.push_back({"capture-spin-lock", "SpinLock, between two threads", spin_lock});
  checks.push_back({"capture-spin-service",
                    "A SpinService is stopped as it goes to sleep",
                    stop_against_the_service,
                    // These matter only when the process forks or ends.
                    {.trusted_calls = {"ringside::detail::EngineThread::*", "ringside::detail::this_process_id"}}});
}

}  // namespace ringside::scenarios
