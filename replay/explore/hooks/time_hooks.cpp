// Clocks and sleeping.
#include <poll.h>
#include <sched.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

#include "explore/hooks/hook.hpp"

namespace ringside::explorer {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
// Every clock starts here, and stops far short of where a duration added to it would overflow.
constexpr std::int64_t kEpochSeconds = 1'000'000'000;
constexpr std::int64_t kLongestSeconds = 4'000'000'000;

std::int64_t nanoseconds(std::int64_t seconds, std::int64_t fraction) {
  if (seconds < 0) return 0;
  return seconds >= kLongestSeconds ? kLongestSeconds * kSecond : seconds * kSecond + fraction;
}

// Each thread has its own clock, which moves forward when it reads the write of a thread with a later one. A reading
// takes a microsecond. In a loop each takes longer than the last, so that polling for a deadline ends in a few rounds.
timespec read_clock(Thread& thread) {
  constexpr std::uint32_t kLongestShift = 30;
  const InsideExplorer inside;
  const bool is_polling = thread.loop.is_repeating() || thread.clock_readings >= 64;
  ++thread.clock_readings;
  thread.clock_shift = is_polling ? std::min(thread.clock_shift + 2, kLongestShift) : 0;
  pass_time(thread, {0, std::int64_t{1000} << thread.clock_shift});
  return {kEpochSeconds + thread.clock_ns / kSecond, thread.clock_ns % kSecond};
}

template <typename Reading>
int deliver(Thread& thread, Reading* destination, const Reading& reading, Address caller) {
  if (destination == nullptr) return 0;
  if (is_instrumented_call(thread, caller)) library_access(thread, destination, sizeof reading, Touch::write);
  *destination = reading;
  return 0;
}

// With no descriptors, poll and select are common ways to sleep.
int sleep_in(Thread& thread, std::string_view function, bool only_sleeps, const timespec& length) {
  if (!only_sleeps) refuse(thread, function);
  pass_time(thread, length);
  return 0;
}

timeval in_microseconds(timespec time) { return {time.tv_sec, time.tv_nsec / 1000}; }

std::time_t read_seconds(Thread& thread, std::time_t* destination, Address caller) {
  const std::time_t seconds = read_clock(thread).tv_sec;
  deliver(thread, destination, seconds, caller);
  return seconds;
}

std::clock_t read_processor_time(Thread& thread) {
  read_clock(thread);
  return thread.clock_ns / (kSecond / CLOCKS_PER_SEC);
}

std::int64_t deadline_of(const Thread& thread, const timespec& timeout, bool is_absolute) {
  return is_absolute ? nanoseconds(timeout.tv_sec - kEpochSeconds, timeout.tv_nsec)
                     : thread.clock_ns + nanoseconds(timeout.tv_sec, timeout.tv_nsec);
}

}  // namespace

bool times_out_last(const Thread& thread, const timespec* timeout, bool is_absolute) {
  return timeout != nullptr && Runtime::current().subject().timeouts_only_when_stuck &&
         deadline_of(thread, *timeout, is_absolute) > thread.clock_ns;
}

Reply perform_until(Thread& thread, const Operation& operation, const timespec& timeout, bool is_absolute) {
  const InsideExplorer inside;
  thread.deadline_ns = deadline_of(thread, timeout, is_absolute);
  const Reply reply = perform(thread, operation);
  thread.deadline_ns.reset();
  return reply;
}

void pass_deadline(Thread& thread, const timespec& deadline) {
  const std::int64_t then = deadline_of(thread, deadline, true);
  if (then > thread.clock_ns) thread.clock_ns = then;
}

void pass_time(Thread& thread, const timespec& length) {
  const std::int64_t then = thread.clock_ns + nanoseconds(length.tv_sec, length.tv_nsec);
  thread.clock_ns = nanoseconds(then / kSecond, then % kSecond);
}

}  // namespace ringside::explorer

using namespace ringside::explorer;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
// clang-format off
RINGSIDE_HOOK(int, clock_gettime, (clockid_t id, timespec* now) noexcept, (id, now),
              deliver(thread, now, read_clock(thread), caller))
RINGSIDE_HOOK(int, gettimeofday, (timeval* now, void* zone) noexcept, (now, zone),
              deliver(thread, now, in_microseconds(read_clock(thread)), caller))
RINGSIDE_HOOK(int, timespec_get, (timespec* now, int base) noexcept, (now, base),
              (deliver(thread, now, read_clock(thread), caller), base))
RINGSIDE_HOOK(std::time_t, time, (std::time_t* now) noexcept, (now), read_seconds(thread, now, caller))
RINGSIDE_HOOK(std::clock_t, clock, () noexcept, (), read_processor_time(thread))

RINGSIDE_HOOK(int, nanosleep, (const timespec* length, timespec* left), (length, left), (pass_time(thread, *length), 0))
RINGSIDE_HOOK(int, clock_nanosleep, (clockid_t id, int flags, const timespec* end, timespec* left),
              (id, flags, end, left), (((flags & TIMER_ABSTIME) != 0 ? pass_deadline : pass_time)(thread, *end), 0))
RINGSIDE_HOOK(int, usleep, (useconds_t length), (length), (pass_time(thread, {0, length * 1000L}), 0))
RINGSIDE_HOOK(unsigned, sleep, (unsigned seconds), (seconds), (pass_time(thread, {seconds, 0}), 0))
RINGSIDE_HOOK(int, poll, (pollfd* descriptors, nfds_t count, int milliseconds), (descriptors, count, milliseconds),
              sleep_in(thread, "poll", count == 0 && milliseconds >= 0, {0, milliseconds * 1'000'000L}))
RINGSIDE_HOOK(int, select, (int count, fd_set* in, fd_set* out, fd_set* odd, timeval* length), (count, in, out, odd, length),
              sleep_in(thread, "select", count == 0 && length != nullptr,
                       length == nullptr ? timespec{} : timespec{length->tv_sec, length->tv_usec * 1000}))
RINGSIDE_HOOK(int, sched_yield, () noexcept, (), 0)
// clang-format on
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
