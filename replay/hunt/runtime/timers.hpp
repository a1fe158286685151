// The simulated clocks, and this process's timers on them.
#pragma once

#include <ctime>

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

/// What a clock of this kind shows now.
timespec reading_of(clockid_t clock) noexcept;

/// Null is for ever. The clocks are so far apart that the time itself says which one it is on.
SimulatedTime deadline_at(const timespec* time) noexcept;
SimulatedTime deadline_in(const timespec* length) noexcept;
/// As poll takes it: negative is for ever.
SimulatedTime deadline_in_milliseconds(int milliseconds) noexcept;
SimulatedTime time_until(SimulatedTime deadline) noexcept;
inline bool is_valid(const timespec* time) noexcept {
  return time == nullptr || (time->tv_nsec >= 0 && time->tv_nsec < 1'000'000'000);
}

/// A timerfd, which is an eventfd that the runtime writes to; or the one timer that sends SIGALRM.
struct Timer {
  static constexpr int kAlarm = -1;
  int descriptor = kAlarm;
  SimulatedTime due = kNever;
  SimulatedTime interval{};
};

void add_timer(int descriptor) noexcept;
/// Null when the descriptor is no timer.
const Timer* find_timer(int descriptor) noexcept;
void set_timer(const Timer& timer) noexcept;
void remove_timer(int descriptor) noexcept;
/// A forked child leaves them to its parent.
void disarm_timers() noexcept;
void fire_due_timers() noexcept;

}  // namespace ringside::hunt
