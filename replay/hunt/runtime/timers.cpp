#include "hunt/runtime/timers.hpp"

#include "hunt/runtime/verdict.hpp"

namespace ringside::hunt {
namespace {

using namespace std::chrono_literals;

// Where the clocks stand when a run begins. Saved schedules depend on these.
constexpr std::chrono::seconds kCalendarStart{1'800'000'000};
constexpr std::chrono::seconds kMonotonicStart{1'000'000};
/// About 25 years. A longer wait is taken as endless, which keeps sums far from overflow.
constexpr std::chrono::seconds kLongestWait{800'000'000};

constinit List<Timer, 1024> timers{};

SimulatedTime length_of(std::chrono::seconds seconds, long nanoseconds) noexcept {
  if (seconds > kLongestWait) return kNever;
  return seconds < 0s ? 0ns : seconds + SimulatedTime(nanoseconds);
}

Timer* timer_with(int descriptor) noexcept {
  const auto found = std::ranges::find(timers.all(), descriptor, &Timer::descriptor);
  return found == timers.all().end() ? nullptr : &*found;
}

void publish_next_timer() noexcept {
  SimulatedTime& next = run().processes[own_process].next_timer;
  next = kNever;
  for (const Timer& timer : timers.all()) next = std::min(next, timer.due);
  run().next_deadline = std::min(run().next_deadline, next);
}

void fire(Timer& timer) noexcept {
  const std::int64_t expirations = timer.interval == 0ns ? 1 : (now() - timer.due) / timer.interval + 1;
  timer.due = timer.interval == 0ns ? kNever : timer.due + expirations * timer.interval;
  run().kernel_changed = true;
  if (timer.descriptor != Timer::kAlarm) {
    system_call(SYS_write, timer.descriptor, &expirations, sizeof expirations);
    return;
  }
  run().signal_sent = true;
  system_call(SYS_kill, run().processes[own_process].id, SIGALRM);
}

}  // namespace

timespec reading_of(clockid_t clock) noexcept {
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
  const bool is_cpu_time = clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  return to_timespec(now() + (is_calendar ? kCalendarStart : is_cpu_time ? 0s : kMonotonicStart));
}

SimulatedTime deadline_at(const timespec* time) noexcept {
  if (time == nullptr) return kNever;
  const std::chrono::seconds seconds{std::max<time_t>(time->tv_sec, 0)};
  return length_of(seconds - (seconds > kCalendarStart / 2 ? kCalendarStart : kMonotonicStart), time->tv_nsec);
}

SimulatedTime deadline_in(const timespec* length) noexcept {
  const SimulatedTime time =
      length == nullptr ? kNever : length_of(std::chrono::seconds{length->tv_sec}, length->tv_nsec);
  return time == kNever || now() > kLongestWait ? kNever : now() + time;
}

SimulatedTime deadline_in_milliseconds(int milliseconds) noexcept {
  return milliseconds < 0 ? kNever : now() + std::chrono::milliseconds(milliseconds);
}

SimulatedTime time_until(SimulatedTime deadline) noexcept { return std::max(deadline - now(), 0ns); }

void add_timer(int descriptor) noexcept {
  if (timer_with(descriptor) == nullptr && !timers.push({descriptor})) give_up("makes a timer past the limit of 1,024");
}

const Timer* find_timer(int descriptor) noexcept { return timer_with(descriptor); }

void set_timer(const Timer& timer) noexcept {
  add_timer(timer.descriptor);
  *timer_with(timer.descriptor) = timer;
  publish_next_timer();
}

void remove_timer(int descriptor) noexcept {
  Timer* const timer = descriptor < 0 ? nullptr : timer_with(descriptor);
  if (timer == nullptr) return;
  *timer = timers.items[--timers.size];
  publish_next_timer();
}

void disarm_timers() noexcept {
  for (Timer& timer : timers.all()) timer.due = kNever;
}

void fire_due_timers() noexcept {
  if (run().processes[own_process].next_timer > now()) return;
  for (Timer& timer : timers.all()) {
    if (timer.due <= now()) fire(timer);
  }
  publish_next_timer();
}

}  // namespace ringside::hunt
