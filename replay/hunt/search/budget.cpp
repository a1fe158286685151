#include "hunt/search/budget.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>

#include "support/output_file.hpp"

namespace ringside::hunt {
namespace {

using WallClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kLastRunsAfterASignal{2};

std::atomic<int> stop_signal{0};
std::atomic<WallClock::time_point> stopped_at;

void note_interruption(int signal) {
  stopped_at = WallClock::now();
  stop_signal = signal;
  support::clean_up_on_signals();
}

}  // namespace

InterruptionCatcher::InterruptionCatcher() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, note_interruption) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

InterruptionCatcher::~InterruptionCatcher() { support::clean_up_on_signals(); }

int Budget::interruption() noexcept { return stop_signal; }

std::optional<double> Budget::seconds_left() const noexcept {
  if (!search_seconds_) return std::nullopt;
  return std::max(*search_seconds_ - std::chrono::duration<double>(WallClock::now() - start_).count(), 0.0);
}

Budget Budget::shrinking_for(double seconds) const {
  Budget limited = *this;
  limited.end_of_shrinking_ =
      WallClock::now() + std::chrono::duration_cast<WallClock::duration>(std::chrono::duration<double>(seconds));
  return limited;
}

bool Budget::is_over(Phase phase) const noexcept {
  const WallClock::time_point now = WallClock::now();
  if (stop_signal != 0 && (phase != Phase::last_runs || now - stopped_at.load() >= kLastRunsAfterASignal)) return true;
  if (phase == Phase::shrinking && now >= end_of_shrinking_) return true;
  if (!search_seconds_ || (phase != Phase::search && !limits_later_phases_)) return false;
  const double grace = std::max(*search_seconds_ / 8, 1.0);
  return now - start_ >= std::chrono::duration<double>(*search_seconds_ + static_cast<int>(phase) * grace);
}

}  // namespace ringside::hunt
