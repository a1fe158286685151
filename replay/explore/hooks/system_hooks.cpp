// Futexes, clocks and sleeping, and the calls that cannot be modelled.
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "explore/hooks/hook.hpp"
#include "interpose/system_call.hpp"

namespace ringside::explorer {
namespace {

// Runs before the constructors of the check and of its libraries.
[[gnu::used, gnu::section(".preinit_array")]] void (*const find_real_functions)() = Real::find_all;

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

[[noreturn]] void refuse(const char* what) {
  Thread& thread = *current_thread;
  current_thread = nullptr;
  Execution::current().fail_here(thread, Verdict::error, std::string(what) + " cannot be modelled", "calls it");
}

// As in the kernel, the wait queue is locked while the value is compared, so a wake cannot come between the comparison
// and the sleep.
long futex_wait(Thread& thread, int* word, int expected, const timespec* timeout, bool is_absolute, Address caller) {
  Execution& execution = Execution::current();
  const Value own_bit = Value{1} << thread.number;
  const Value sleepers =
      execution.perform(thread, on_model_word(word, Action::futex_enter, Order::acquire, caller)).seen;
  const Value seen =
      execution
          .perform(thread, {.address = address_of(word), .pc = caller, .action = Action::load, .size = sizeof *word})
          .seen;
  const bool sleeps = static_cast<int>(seen) == expected;
  execution.perform(
      thread, on_model_word(word, Action::futex_leave, Order::release, caller, sleeps ? sleepers | own_bit : sleepers));
  if (!sleeps) return -EAGAIN;

  Operation waking =
      on_model_word(word, timeout == nullptr ? Action::sleep : Action::time_out, Order::acquire, caller, own_bit);
  waking.failure_order = Order::acquire;
  if (!execution.perform(thread, waking).wrote || timeout == nullptr) return 0;
  (is_absolute ? pass_deadline : pass_time)(thread, *timeout);
  return -ETIMEDOUT;
}

long futex(Thread& thread, const interpose::FutexCall& call, Address caller) {
  using Kind = interpose::FutexCall::Kind;
  if (call.kind == Kind::wait) return futex_wait(thread, call.word, call.value, call.timeout, call.is_absolute, caller);
  if (call.kind != Kind::wake) refuse("a futex operation other than wait and wake");
  const Action action = call.value == 1 ? Action::notify_one : Action::notify_all;
  const Value sleepers =
      Execution::current().perform(thread, on_model_word(call.word, action, Order::acq_rel, caller)).seen;
  const int count = __builtin_popcount(static_cast<unsigned>(sleepers));
  return count < call.value ? count : call.value;
}

}  // namespace

void pass_deadline(Thread& thread, const timespec& deadline) {
  const std::int64_t then = nanoseconds(deadline.tv_sec - kEpochSeconds, deadline.tv_nsec);
  if (then > thread.clock_ns) thread.clock_ns = then;
}

void pass_time(Thread& thread, const timespec& length) {
  const std::int64_t then = thread.clock_ns + nanoseconds(length.tv_sec, length.tv_nsec);
  thread.clock_ns = nanoseconds(then / kSecond, then % kSecond);
}

}  // namespace ringside::explorer

using namespace ringside::explorer;

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define RINGSIDE_SLEEP_HOOK(Result, name, parameters, arguments, passing) \
  Result name parameters {                                                \
    if (current_thread == nullptr) return RINGSIDE_REAL(name) arguments;  \
    passing;                                                              \
    return 0;                                                             \
  }

#define RINGSIDE_REFUSED(name, parameters, arguments) \
  RINGSIDE_SLEEP_HOOK(int, name, parameters, arguments, refuse(#name))

extern "C" {

long syscall(long number, ...) noexcept {
  va_list rest;
  va_start(rest, number);
  const ringside::interpose::SystemCall call(number, rest);
  va_end(rest);
  Thread* const thread = current_thread;
  if (thread != nullptr && number == SYS_gettid) return 1000 + thread->number;
  if (thread != nullptr && number == SYS_membarrier) refuse("membarrier");
  if (thread == nullptr || number != SYS_futex) return call.pass_to(RINGSIDE_REAL(syscall));
  return ringside::interpose::with_errno(futex(*thread, ringside::interpose::FutexCall(call), RINGSIDE_CALLER()));
}

pid_t gettid() noexcept { return static_cast<pid_t>(syscall(SYS_gettid)); }

int gettimeofday(timeval* now, void* zone) noexcept {
  if (current_thread == nullptr) return RINGSIDE_REAL(gettimeofday)(now, zone);
  const timespec reading = read_clock(*current_thread);
  *now = {reading.tv_sec, reading.tv_nsec / 1000};
  return 0;
}

// clang-format off
RINGSIDE_SLEEP_HOOK(int, clock_gettime, (clockid_t id, timespec* now) noexcept, (id, now),
                    *now = read_clock(*current_thread))
RINGSIDE_SLEEP_HOOK(int, nanosleep, (const timespec* length, timespec* left), (length, left),
                    pass_time(*current_thread, *length))
RINGSIDE_SLEEP_HOOK(int, clock_nanosleep, (clockid_t id, int flags, const timespec* time, timespec* left),
                    (id, flags, time, left),
                    ((flags & TIMER_ABSTIME) != 0 ? pass_deadline : pass_time)(*current_thread, *time))
RINGSIDE_SLEEP_HOOK(int, usleep, (useconds_t length), (length), pass_time(*current_thread, {0, length * 1000L}))
RINGSIDE_SLEEP_HOOK(unsigned, sleep, (unsigned seconds), (seconds), pass_time(*current_thread, {seconds, 0}))
RINGSIDE_SLEEP_HOOK(int, sched_yield, () noexcept, (), )

RINGSIDE_REFUSED(fork, () noexcept, ())
RINGSIDE_REFUSED(pthread_cancel, (pthread_t handle), (handle))
RINGSIDE_REFUSED(pthread_barrier_wait, (pthread_barrier_t* barrier) noexcept, (barrier))
RINGSIDE_REFUSED(pthread_tryjoin_np, (pthread_t handle, void** result) noexcept, (handle, result))
RINGSIDE_REFUSED(pthread_timedjoin_np, (pthread_t handle, void** result, const timespec* end), (handle, result, end))
RINGSIDE_REFUSED(poll, (pollfd* files, nfds_t count, int timeout), (files, count, timeout))
RINGSIDE_REFUSED(epoll_wait, (int file, epoll_event* events, int count, int timeout), (file, events, count, timeout))
// clang-format on

void pthread_exit(void* result) {
  if (current_thread != nullptr) refuse("pthread_exit");
  RINGSIDE_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

void exit(int status) noexcept {
  if (current_thread != nullptr) refuse("exit");
  RINGSIDE_REAL(exit)(status);
  __builtin_unreachable();
}
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
