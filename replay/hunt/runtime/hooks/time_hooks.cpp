// Clocks, sleeps and timers.
#include <sys/eventfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "hunt/runtime/hooks/hook.hpp"
#include "hunt/runtime/verdict.hpp"

using namespace ringside::hunt;

namespace {

timespec read_now(Thread& self, Caller caller, clockid_t clock) {
  read_clock(self, caller);
  return reading_of(clock);
}

timeval in_microseconds(timespec time) noexcept { return {time.tv_sec, time.tv_nsec / 1000}; }
timespec in_nanoseconds(timeval time) noexcept { return {time.tv_sec, time.tv_usec * 1000}; }

int sleep_until(Thread& self, Caller caller, SimulatedTime deadline, timespec* left) {
  // A sleep of no length is a way to yield.
  step(self, deadline == kNever ? Operation::wait_signal : Operation::sleep, nullptr, caller, deadline <= now());
  pthread_testcancel();
  while (deadline > now()) {
    if (!ran_a_handler(block_cancellably(self, {.deadline = deadline}))) continue;
    if (left != nullptr) *left = to_timespec(time_until(deadline));
    return EINTR;
  }
  return 0;
}

int sleep_for(Thread& self, Caller caller, timespec length, timespec* left = nullptr) {
  return is_valid(&length) && length.tv_sec >= 0 ? sleep_until(self, caller, deadline_in(&length), left) : EINVAL;
}

unsigned sleep_seconds(Thread& self, Caller caller, unsigned seconds) {
  timespec left{};
  sleep_for(self, caller, {seconds, 0}, &left);
  return static_cast<unsigned>(left.tv_sec);
}

itimerspec setting_of(int descriptor) noexcept {
  const Timer* const timer = find_timer(descriptor);
  if (timer == nullptr || timer->due == kNever) return {};
  return {to_timespec(timer->interval), to_timespec(std::max(time_until(timer->due), SimulatedTime{1}))};
}

/// Returns what it was set to.
itimerspec arm(int descriptor, const itimerspec& setting, bool is_absolute) noexcept {
  const itimerspec before = setting_of(descriptor);
  const bool is_off = setting.it_value.tv_sec == 0 && setting.it_value.tv_nsec == 0;
  const SimulatedTime repeat = deadline_in(&setting.it_interval);
  set_timer({descriptor, is_off ? kNever : (is_absolute ? deadline_at : deadline_in)(&setting.it_value),
             repeat == kNever ? SimulatedTime{} : repeat - now()});
  return before;
}

int create_timer_descriptor(int flags) noexcept {
  static_assert(int{TFD_NONBLOCK} == EFD_NONBLOCK && int{TFD_CLOEXEC} == EFD_CLOEXEC);
  const int descriptor = eventfd(0, flags);
  if (descriptor >= 0) add_timer(descriptor);
  return descriptor;
}

int set_timer_descriptor(Thread& self, Caller caller, int descriptor, int flags, const itimerspec* setting,
                         itimerspec* before) {
  step(self, Operation::send, nullptr, caller);
  if (descriptor < 0 || find_timer(descriptor) == nullptr || !is_valid(&setting->it_value)) return EINVAL;
  if (std::uint64_t expirations = 0; is_ready(descriptor, POLLIN))
    system_call(SYS_read, descriptor, &expirations, sizeof expirations);
  observe_output(self);
  const itimerspec old = arm(descriptor, *setting, (flags & TFD_TIMER_ABSTIME) != 0);
  if (before != nullptr) *before = old;
  proceed(self, caller);
  return 0;
}

int set_interval_timer(__itimer_which_t which, const itimerval* setting, itimerval* before) noexcept {
  // The others count CPU time, and serve profilers. They never fire.
  const itimerval wanted = setting != nullptr ? *setting : itimerval{};
  const itimerspec old =
      which != ITIMER_REAL
          ? itimerspec{}
          : arm(Timer::kAlarm, {in_nanoseconds(wanted.it_interval), in_nanoseconds(wanted.it_value)}, false);
  if (before != nullptr) *before = {in_microseconds(old.it_interval), in_microseconds(old.it_value)};
  return 0;
}

unsigned set_alarm(unsigned seconds) noexcept {
  const timespec left = arm(Timer::kAlarm, {{}, {seconds, 0}}, false).it_value;
  return static_cast<unsigned>(left.tv_sec + (left.tv_nsec != 0 ? 1 : 0));
}

time_t give(time_t seconds, time_t* copy) noexcept {
  if (copy != nullptr) *copy = seconds;
  return seconds;
}

int give(timeval now, timeval* time, void* zone) noexcept {
  if (time != nullptr) *time = now;
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

}  // namespace

// clang-format off
RINGSIDE_SCHEDULED(int, clock_gettime, (clockid_t clock, timespec* time) noexcept, (clock, time),
                   (*time = read_now(self, caller, clock), 0))
RINGSIDE_SCHEDULED(int, timespec_get, (timespec* time, int base) noexcept, (time, base),
                   (*time = read_now(self, caller, CLOCK_REALTIME), base))
RINGSIDE_SCHEDULED(int, gettimeofday, (timeval* time, void* zone) noexcept, (time, zone),
                   give(in_microseconds(read_now(self, caller, CLOCK_REALTIME)), time, zone))
RINGSIDE_SCHEDULED(time_t, time, (time_t* copy) noexcept, (copy),
                   give(read_now(self, caller, CLOCK_REALTIME).tv_sec, copy))
RINGSIDE_SCHEDULED(clock_t, clock, () noexcept, (), (read_clock(self, caller), now().count() / 1000))

RINGSIDE_SCHEDULED(int, nanosleep, (const timespec* length, timespec* left), (length, left),
                   by_errno(sleep_for(self, caller, *length, left)))
RINGSIDE_SCHEDULED(int, clock_nanosleep, (clockid_t clock, int flags, const timespec* time, timespec* left),
                   (clock, flags, time, left),
                   (flags & TIMER_ABSTIME) != 0 ? sleep_until(self, caller, deadline_at(time), nullptr)
                                                : sleep_for(self, caller, *time, left))
RINGSIDE_SCHEDULED(int, usleep, (useconds_t length), (length),
                   by_errno(sleep_for(self, caller, to_timespec(std::chrono::microseconds(length)))))
RINGSIDE_SCHEDULED(unsigned, sleep, (unsigned seconds), (seconds), sleep_seconds(self, caller, seconds))
RINGSIDE_SCHEDULED(int, pause, (), (), by_errno(sleep_until(self, caller, kNever, nullptr)))

RINGSIDE_SCHEDULED(int, timerfd_create, (clockid_t clock, int flags) noexcept, (clock, flags),
                   create_timer_descriptor(flags))
RINGSIDE_SCHEDULED(int, timerfd_settime, (int file, int flags, const itimerspec* setting, itimerspec* before) noexcept,
                   (file, flags, setting, before),
                   by_errno(set_timer_descriptor(self, caller, file, flags, setting, before)))
RINGSIDE_SCHEDULED(int, timerfd_gettime, (int file, itimerspec* setting) noexcept, (file, setting),
                   (*setting = setting_of(file), 0))
RINGSIDE_SCHEDULED(int, setitimer, (__itimer_which_t which, const itimerval* setting, itimerval* before) noexcept,
                   (which, setting, before), set_interval_timer(which, setting, before))
RINGSIDE_SCHEDULED(unsigned, alarm, (unsigned seconds) noexcept, (seconds), set_alarm(seconds))
// Programs such as timeout fall back on alarm().
RINGSIDE_SCHEDULED(int, timer_create, (clockid_t clock, sigevent* event, timer_t* timer) noexcept, (clock, event, timer),
                   event == nullptr ? by_errno(ENOSYS) : (give_up("makes a POSIX timer, which is not simulated"), 0))
// clang-format on
