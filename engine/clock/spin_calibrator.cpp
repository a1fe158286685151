#include <ringside/spin_calibrator.hpp>

#include <algorithm>
#include <memory>
#include <utility>

#include <ringside/detail/immortal.hpp>
#include <ringside/detail/process_life.hpp>
#include <ringside/detail/processor.hpp>
#include <ringside/detail/signals_blocked.hpp>
#include <ringside/detail/system_ids.hpp>
#include <ringside/ticks.hpp>

namespace ringside {
namespace {

constexpr std::int64_t kSlowestClock = 1'000'000;
constexpr std::uint64_t kSecondsBetweenPasses = 4;
// Limits for a frozen clock. They allow twice what is needed for 4 µs of the fastest plausible pause, and for 1 µs of
// the fastest clock reading.
constexpr std::uint32_t kMostPauses = 80'000;
constexpr std::uint32_t kMostReadings = 20'000;

}  // namespace

SpinCalibrator::SpinCalibrator() : SpinCalibrator(machine_clock(), detail::pause) {}

SpinCalibrator::SpinCalibrator(Clock& clock, Pause pause) : clock_(clock), pause_(std::move(pause)) {}

std::vector<double> SpinCalibrator::measurements() const {
  const std::lock_guard lock(history_mutex_);
  return {history_.measurements().begin(), history_.measurements().end()};
}

void SpinCalibrator::request() noexcept {
  if (requested_.load(std::memory_order_relaxed) || !is_due()) return;
  requested_.store(true, std::memory_order_relaxed);
  wake();
}

bool SpinCalibrator::is_due() noexcept {
  const Stage stage = stage_.load(std::memory_order_relaxed);
  if (stage != Stage::steady) return stage != Stage::ended;
  // Unsigned, so that a pass is due at once after the clock jumps back, and not only when the clock has caught up.
  const Ticks last_pass = last_pass_.load(std::memory_order_relaxed);
  const std::uint64_t since = static_cast<std::uint64_t>(clock_.now()) - static_cast<std::uint64_t>(last_pass);
  return since >= ticks_between_passes_.load(std::memory_order_relaxed);
}

bool SpinCalibrator::run_pass(const Listener& listener) {
  const std::lock_guard lock(pass_mutex_);
  if (!requested_.exchange(false, std::memory_order_relaxed) || !is_due()) return false;
  const std::int64_t ticks_a_second = raw(clock_.frequency());
  if (ticks_a_second < kSlowestClock) {
    stage_.store(Stage::ended, std::memory_order_relaxed);
    return true;
  }
  const std::optional<std::int64_t> ticks = measuring_ticks(ticks_a_second);
  const Stage stage = stage_.load(std::memory_order_relaxed);
  for (int left = stage == Stage::first ? 2 : stage == Stage::second ? 6 : 1; left != 0; --left) {
    const std::optional<double> cost = ticks ? measure(*ticks, ticks_a_second) : std::nullopt;
    if (!cost) return true;
    record(*cost, listener);
  }
  last_pass_.store(clock_.now(), std::memory_order_relaxed);
  ticks_between_passes_.store(kSecondsBetweenPasses * ticks_a_second, std::memory_order_relaxed);
  stage_.store(stage == Stage::first ? Stage::second : Stage::steady, std::memory_order_relaxed);
  return true;
}

// How long to measure: 1 µs, or 4 µs where one reading of the clock takes 0.25 µs or more.
std::optional<std::int64_t> SpinCalibrator::measuring_ticks(std::int64_t ticks_a_second) {
  const std::int64_t microsecond = ticks_a_second / 1'000'000;
  const Ticks start = clock_.now();
  for (std::uint32_t readings = 1; readings <= kMostReadings; ++readings) {
    if (std::cmp_less(detail::ticks_between(start, clock_.now()), microsecond)) continue;
    return readings <= 4 ? 4 * microsecond : microsecond;
  }
  return std::nullopt;
}

// Each batch of pauses is sized to fill the remaining time, so that few clock readings inflate the measurement.
std::optional<double> SpinCalibrator::measure(std::int64_t ticks, std::int64_t ticks_a_second) {
  const double ns_a_tick = 1e9 / static_cast<double>(ticks_a_second);
  const Ticks start = clock_.now();
  std::uint32_t pauses = 0;
  for (std::uint32_t batch = counts().pauses_per_yield * counts().yields_per_step; pauses < kMostPauses;) {
    pause_(batch);
    pauses += batch;
    const Ticks now = clock_.now();
    if (now < start) break;
    const double passed = static_cast<double>(detail::ticks_between(start, now));
    const double left = static_cast<double>(ticks) - passed;
    if (left <= 0) return passed * ns_a_tick / pauses;
    batch =
        passed == 0 ? pauses : static_cast<std::uint32_t>(std::min<double>(left / passed * pauses + 1, kMostPauses));
  }
  return std::nullopt;
}

void SpinCalibrator::record(double ns_per_pause, const Listener& listener) {
  std::unique_lock lock(history_mutex_);
  history_.record(ns_per_pause);
  counts_.store(history_.counts(), std::memory_order_relaxed);
  const double clamped = history_.measurements().back();
  lock.unlock();
  if (listener) listener(clamped);
}

void SpinCalibrator::wake() noexcept {
  // Release: pairs with the load in serve(), which then sees the request or the order to stop.
  wake_ups_.fetch_add(1, std::memory_order_release);
  wake_ups_.notify_all();
}

SpinCalibrator& spin_calibrator() {
  // Reset both mutexes in a forked child: the thread that may have held them does not exist there.
  [[maybe_unused]] static const bool is_safe_to_fork = detail::around_forks(nullptr, nullptr, [] {
    std::construct_at(&detail::immortal<SpinCalibrator>().pass_mutex_);
    std::construct_at(&detail::immortal<SpinCalibrator>().history_mutex_);
  });
  return detail::immortal<SpinCalibrator>();
}

SpinService::SpinService(SpinCalibrator::Listener listener, SpinCalibrator& calibrator)
    : calibrator_(calibrator), process_(detail::this_process_id()), thread_(detail::with_signals_blocked([&] {
        return std::thread(&SpinService::serve, this, std::move(listener));
      })) {}

SpinService::~SpinService() {
  // A forked child has no such thread to join, so the handle is dropped.
  if (process_ != detail::this_process_id()) {
    std::construct_at(&thread_);
    return;
  }
  stopping_.store(true, std::memory_order_relaxed);
  calibrator_.wake();
  thread_.join();
}

void SpinService::serve(const SpinCalibrator::Listener& listener) {
  const detail::EngineThread this_thread;
  for (;;) {
    // Acquire: pairs with wake().
    const std::uint32_t seen = calibrator_.wake_ups_.load(std::memory_order_acquire);
    if (stopping_.load(std::memory_order_relaxed)) return;
    calibrator_.run_pass(listener);
    calibrator_.wake_ups_.wait(seen, std::memory_order_relaxed);
  }
}

}  // namespace ringside
