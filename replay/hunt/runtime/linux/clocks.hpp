// The simulated clocks. A clock's reading is its origin plus its *progress*. The progress is either the run's simulated
// time, or the CPU time of a thread or a process, which is the simulated time that passed while it had the baton.
#pragma once

#include <sys/time.h>

#include <ctime>

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// The origin of the CPU clocks. A real thread has always used some CPU time before it can first read them.
inline constexpr std::chrono::microseconds kCpuTimeAtStart{50};

void share_clocks(SharedSpace& space) noexcept;

/// Turns the id of the caller's own CPU clock into one that names the thread or process, so any thread can use it.
clockid_t fixed_clock(clockid_t clock) noexcept;
SimulatedTime progress_of(clockid_t clock) noexcept;
CalendarTime calendar_time() noexcept;

/// kNever if the length would overflow.
SimulatedTime length_of(const timespec& length) noexcept;
/// Converts an absolute time to the clock's progress. A null `time` gives kNever.
SimulatedTime deadline_at(clockid_t clock, const timespec* time) noexcept;
SimulatedTime deadline_in(const timespec* length, clockid_t clock = CLOCK_MONOTONIC) noexcept;
SimulatedTime time_until(SimulatedTime deadline) noexcept;
/// Turns a deadline that is decades away into kNever.
/// Programs write "for ever" that way, and jumping there would hide a deadlock.
SimulatedTime unless_endless(SimulatedTime deadline) noexcept;

inline bool has_valid_nanoseconds(const timespec* time) noexcept {
  return time == nullptr || (time->tv_nsec >= 0 && time->tv_nsec < 1'000'000'000);
}
/// The error that the kernel would return for this argument, or 0. A null pointer is valid.
long check_time(const timespec* time) noexcept;

inline timeval to_timeval(SimulatedTime time) noexcept {
  return {time.count() / 1'000'000'000, time.count() / 1000 % 1'000'000};
}
inline timespec to_timespec(timeval time) noexcept { return {time.tv_sec, time.tv_usec * 1000}; }
using interpose::to_timespec;

// Rows.
long read_clock(Call& call);
long set_clock(Call& call);
long read_usage(Call& call);
long sleep_thread(Call& call);

}  // namespace ringside::hunt
