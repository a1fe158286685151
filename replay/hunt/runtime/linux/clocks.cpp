#include "hunt/runtime/linux/clocks.hpp"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/timex.h>

#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

using interpose::CpuClock;

constexpr std::chrono::seconds kSecond{1};
constexpr std::chrono::seconds kUptimeAtStart{1'000'000};
constexpr std::chrono::seconds kLongestLength{9'000'000'000};
/// About 25 years. Saved schedules depend on it.
constexpr std::chrono::seconds kLongestWait{800'000'000};
constexpr std::chrono::milliseconds kClockTick{10};

/// The sum of the injected clock steps.
constinit CalendarTime* calendar_offset = nullptr;

bool is_calendar(clockid_t clock) noexcept {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM ||
         clock == CLOCK_TAI;
}

SimulatedTime origin_of(clockid_t clock) noexcept {
  if (CpuClock::is_one(clock)) return kCpuTimeAtStart;
  const CalendarTime start = scheduler->conditions().start;
  // The realtime and monotonic clocks have different fractions of a second, as on a real machine.
  return is_calendar(clock) ? start + *calendar_offset : kUptimeAtStart + start % kSecond * 7 % kSecond;
}

SimulatedTime reading_of(clockid_t clock) noexcept { return origin_of(clock) + progress_of(clock); }

long check_clock(clockid_t clock) noexcept {
  return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC ? 0 : system_call(SYS_clock_getres, clock, nullptr);
}

/// Stores a result. A bad pointer gives EFAULT in a trapped call, and a crash in a hook, as it does in the vDSO.
template <typename Value>
long give(const Call& call, int position, const Value& value) noexcept {
  if (call.context != nullptr) return copy_out(call.pointer<Value>(position), value);
  *call.pointer<Value>(position) = value;
  return 0;
}

bool may_set_the_time() noexcept {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  system_call(SYS_capget, &header, sets.data());
  return (sets[0].effective >> CAP_SYS_TIME & 1) != 0;
}

}  // namespace

void share_clocks(SharedSpace& space) noexcept { calendar_offset = space.take<CalendarTime>(); }

CalendarTime calendar_time() noexcept { return reading_of(CLOCK_REALTIME); }

clockid_t fixed_clock(clockid_t clock) noexcept {
  if (!CpuClock::is_one(clock)) return clock;
  CpuClock cpu(clock);
  if (cpu.id == 0) cpu.id = cpu.is_thread ? current->id : process_of(*current).id;
  return cpu.number();
}

SimulatedTime progress_of(clockid_t clock) noexcept {
  if (!CpuClock::is_one(clock)) return scheduler->now();
  const CpuClock cpu(fixed_clock(clock));
  if (const Task* const task = cpu.is_thread ? task_with_id(cpu.id) : nullptr) return task->cpu_time;
  const Process* const process = cpu.is_thread ? nullptr : process_with_id(cpu.id);
  return process != nullptr ? cpu_time_of(*process) : SimulatedTime{};
}

SimulatedTime length_of(const timespec& length) noexcept {
  const std::chrono::seconds seconds{std::max<time_t>(length.tv_sec, -1)};
  return seconds >= kLongestLength ? kNever : seconds + SimulatedTime{length.tv_nsec};
}

SimulatedTime deadline_at(clockid_t clock, const timespec* time) noexcept {
  const SimulatedTime reading = time == nullptr ? kNever : length_of(*time);
  return reading == kNever ? kNever : reading - origin_of(clock);
}

SimulatedTime deadline_in(const timespec* length, clockid_t clock) noexcept {
  const SimulatedTime time = length == nullptr ? kNever : length_of(*length);
  const SimulatedTime progress = progress_of(clock);
  return time >= kNever - progress ? kNever : progress + time;
}

SimulatedTime time_until(SimulatedTime deadline) noexcept {
  return std::max(deadline - scheduler->now(), SimulatedTime{});
}

SimulatedTime unless_endless(SimulatedTime deadline) noexcept {
  // The second limit keeps the calendar from overflowing.
  return time_until(deadline) > kLongestWait || deadline > 4 * kLongestWait ? kNever : deadline;
}

long check_time(const timespec* time) noexcept {
  if (time == nullptr) return 0;
  return !can_read(time) ? -EFAULT : time->tv_sec >= 0 && has_valid_nanoseconds(time) ? 0 : -EINVAL;
}

long read_clock(Call& call) {
  if (call.number != SYS_clock_gettime || is_calendar(call.integer(0))) {
    if (const std::uint32_t way = scheduler->inject(*current, Fault::Kind::clock_step, kClockSteps.size()))
      *calendar_offset += kClockSteps[way - 1];
  }
  if (call.number == SYS_clock_gettime) {
    const long error = check_clock(call.integer(0));
    return error != 0 ? error : give(call, 1, to_timespec(reading_of(call.integer(0))));
  }
  if (call.number == SYS_time) {
    const time_t seconds = calendar_time() / kSecond;
    return call.words[0] != 0 && give(call, 0, seconds) != 0 ? -EFAULT : seconds;
  }
  if (call.words[0] != 0 && give(call, 0, to_timeval(calendar_time())) != 0) return -EFAULT;
  return call.words[1] == 0 ? 0 : system_call(call.with(0, nullptr));
}

/// Without CAP_SYS_TIME the kernel refuses these calls. With it, the run is given up before the real clock can change.
long set_clock(Call& call) {
  timex* const adjustment = call.number == SYS_adjtimex        ? call.pointer<timex>(0)
                            : call.number == SYS_clock_adjtime ? call.pointer<timex>(1)
                                                               : nullptr;
  const bool only_reads = adjustment != nullptr &&
                          (!can_read(adjustment) || adjustment->modes == 0 || adjustment->modes == ADJ_OFFSET_SS_READ);
  const bool sets_nothing =
      call.number == SYS_clock_settime ? call.integer(0) != CLOCK_REALTIME : call.words[0] == 0 && call.words[1] == 0;
  if (!only_reads && !sets_nothing && may_set_the_time()) give_up("sets the machine's clock");
  const long result = call.pass();
  if (result >= 0 && adjustment != nullptr) {
    const timespec time = to_timespec(calendar_time());
    adjustment->time = {time.tv_sec, time.tv_nsec / ((adjustment->status & STA_NANO) != 0 ? 1 : 1000)};
  }
  return result;
}

long read_usage(Call& call) {
  const long result = call.pass();
  if (result == -EFAULT || result == -EINVAL) return result;
  const SimulatedTime children = process_of(*current).cpu_time_of_children;
  if (call.number == SYS_sysinfo) {
    call.pointer<struct sysinfo>(0)->uptime = reading_of(CLOCK_BOOTTIME) / kSecond;
  } else if (call.number == SYS_times) {
    if (tms* const usage = call.pointer<tms>(0))
      *usage = {reading_of(CLOCK_PROCESS_CPUTIME_ID) / kClockTick, 0, children / kClockTick, 0};
    return reading_of(CLOCK_MONOTONIC) / kClockTick;
  } else {
    const int whose = call.integer(0);
    rusage& usage = *call.pointer<rusage>(1);
    usage.ru_stime = {};
    usage.ru_utime =
        to_timeval(whose == RUSAGE_CHILDREN
                       ? children
                       : reading_of(whose == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID));
  }
  return result;
}

long sleep_thread(Call& call) {
  const SystemCall request = call.number == SYS_nanosleep
                                 ? call_of(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, call.words[0], call.words[1])
                                 : call;
  const clockid_t clock = request.integer(0);
  const timespec* const time = request.pointer<timespec>(2);
  const bool is_absolute = (request.integer(1) & TIMER_ABSTIME) != 0;
  // With a time in the past, the call returns at once, and only checks that a thread can sleep on that clock.
  constexpr timespec kPast{};
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) {
    if (const long error = system_call(SYS_clock_nanosleep, clock, TIMER_ABSTIME, &kPast, nullptr)) return error;
  }
  if (const long error = time == nullptr ? -EFAULT : check_time(time)) return error;
  const SimulatedTime end = is_absolute ? deadline_at(clock, time) : deadline_in(time, clock);
  auto has_ended = [fixed = fixed_clock(clock), end] { return progress_of(fixed) >= end; };
  // A sleep of no length is a way to yield.
  call.step(unless_endless(end) == kNever ? Operation::wait_signal : Operation::sleep, 0, has_ended());
  while (!has_ended()) {
    if (call.wait(CpuClock::is_one(clock) ? Call::until(has_ended) : Wait{.deadline = end}, OnSignal::fails) != -EINTR)
      continue;
    const long error =
        is_absolute ? 0 : copy_out_if_wanted(request.pointer<timespec>(3), to_timespec(end - progress_of(clock)));
    return error != 0 ? error : -EINTR;
  }
  return 0;
}

}  // namespace ringside::hunt
