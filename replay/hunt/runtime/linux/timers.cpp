#include "hunt/runtime/linux/timers.hpp"

#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include <bitset>
#include <climits>
#include <cstring>

#include "hunt/runtime/linux/breakpoints.hpp"
#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/descriptors.hpp"
#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

using interpose::CpuClock;

struct Timer {
  enum class Kind : std::uint8_t { descriptor, posix, interval };

  /// How often it has expired by now.
  [[nodiscard]] std::int64_t expirations() const noexcept {
    const SimulatedTime progress = progress_of(clock);
    return due > progress ? 0 : interval == SimulatedTime{} ? 1 : (progress - due) / interval + 1;
  }

  [[nodiscard]] SimulatedTime next_expiry() const noexcept {
    const std::int64_t passed = expirations();
    if (passed == 0) return due;
    return interval == SimulatedTime{} || interval > kNever / 2 ? kNever : due + passed * interval;
  }

  Kind kind;
  int id;  ///< By `kind`: Label::serial, the kernel's timer id, or ITIMER_REAL and the like.
  ProcessSlot process;
  clockid_t clock;
  int signal = 0;
  int thread = 0;  ///< The thread that gets the signal, or 0 for the whole process.
  sigval value{};
  int descriptor = 0;  ///< The descriptor through which it was last set.
  int overrun = 0;
  bool has_fired = false;
  SimulatedTime due = kNever;  ///< In terms of its clock's progress.
  SimulatedTime interval{};
};

/// Identifies a timer descriptor. The label is stored in the real timer's interval, so it belongs to the open file, and
/// survives dup and fork. The interval is too long ever to expire.
struct Label {
  static constexpr time_t kSeconds = 4'000'000'000;

  [[nodiscard]] itimerspec setting(long expiry_nanoseconds) const noexcept {
    return {{kSeconds + clock, serial}, {0, expiry_nanoseconds}};
  }

  clockid_t clock;
  int serial;
};

struct Timers {
  int labels_made;
  int highest_descriptor;
  bool has_cpu_timers;
  std::uint32_t firing;  ///< For Command::fire_timer.
  List<Timer, 1024> all;
};

constinit Timers* timers = nullptr;

Timer* find_timer(Timer::Kind kind, int id) noexcept {
  for (Timer& timer : timers->all.all()) {
    if (timer.kind == kind && timer.id == id && (kind == Timer::Kind::descriptor || timer.process == current->process))
      return &timer;
  }
  return nullptr;
}

template <typename Test>
void remove_timers(Test test) noexcept {
  timers->all.size -= static_cast<std::uint32_t>(std::ranges::remove_if(timers->all.all(), test).size());
}

Timer& find_or_add_timer(Timer::Kind kind, int id, clockid_t clock) noexcept {
  if (Timer* const timer = find_timer(kind, id)) return *timer;
  // The hunt cannot tell when a timer's last descriptor is closed.
  // So it drops the idle timers, which have little state.
  if (timers->all.size == timers->all.items.size()) {
    remove_timers([](const Timer& timer) {
      return timer.kind == Timer::Kind::descriptor && (timer.has_fired || timer.due == kNever);
    });
  }
  if (!timers->all.push({kind, id, current->process, fixed_clock(clock)}))
    give_up("makes a timer past the limit of 1,024");
  return timers->all.all().back();
}

itimerspec setting_of(const Timer& timer) noexcept {
  const SimulatedTime next = timer.next_expiry();
  return {to_timespec(timer.interval), next == kNever ? timespec{} : to_timespec(next - progress_of(timer.clock))};
}

/// Returns the previous setting.
itimerspec arm(Timer& timer, const itimerspec& setting, bool is_absolute) noexcept {
  const itimerspec before = setting_of(timer);
  const timespec* const value = &setting.it_value;
  const bool is_off = value->tv_sec == 0 && value->tv_nsec == 0;
  const SimulatedTime due = is_absolute ? deadline_at(timer.clock, value) : deadline_in(value, timer.clock);
  timer.due = is_off ? kNever : std::min(due, kNever - SimulatedTime{1});
  timer.interval = is_off && timer.kind != Timer::Kind::descriptor ? SimulatedTime{} : length_of(setting.it_interval);
  timer.has_fired = false;
  timer.overrun = 0;
  timers->has_cpu_timers |= CpuClock::is_one(timer.clock);
  if (timer.signal != 0 && !is_off) watch_instructions();
  if (!CpuClock::is_one(timer.clock)) scheduler->expect_timer(unless_endless(timer.due));
  return before;
}

/// Returns how often the timer has expired since it was last restarted.
std::int64_t restart(Timer& timer) noexcept {
  const std::int64_t expirations = timer.expirations();
  timer.due = timer.next_expiry();
  timer.has_fired = false;
  if (!CpuClock::is_one(timer.clock)) scheduler->expect_timer(unless_endless(timer.due));
  return expirations;
}

int overrun_at_restart(Timer& timer) noexcept {
  return static_cast<int>(std::min<std::int64_t>(restart(timer) - 1, INT_MAX));
}

long check_setting(const itimerspec* setting) noexcept {
  if (!can_read(setting)) return -EFAULT;
  return check_time(&setting->it_value) != 0 || check_time(&setting->it_interval) != 0 ? -EINVAL : 0;
}

/// Returns the kernel's error if the descriptor is not a timer.
long read_label(int descriptor, Label& label) noexcept {
  itimerspec real{};
  const long error = system_call(SYS_timerfd_gettime, descriptor, &real);
  const bool has_label = real.it_interval.tv_sec >= Label::kSeconds;
  label = {has_label ? static_cast<clockid_t>(real.it_interval.tv_sec - Label::kSeconds) : CLOCK_MONOTONIC,
           has_label ? static_cast<int>(real.it_interval.tv_nsec) : 0};
  return error;
}

void fire_descriptor(const Timer& timer) noexcept {
  timers->firing = static_cast<std::uint32_t>(&timer - timers->all.items.data());
  if (fire_timer_here()) return;
  std::bitset<kMaxProcesses> asked;
  asked[raw(current->process)] = true;
  find_task([&](Task& task) {
    if (asked[raw(task.process)]) return false;
    asked[raw(task.process)] = true;
    return ask(task, Command::fire_timer) == Answer::yes;
  });
}

void fire(Timer& timer) noexcept {
  timer.has_fired = true;
  scheduler->poll_soon();
  if (timer.kind == Timer::Kind::descriptor) return fire_descriptor(timer);
  if (timer.signal == 0) return;
  expect_signal();
  siginfo_t details{};
  details.si_code = SI_TIMER;
  details.si_timerid = timer.kind == Timer::Kind::posix ? timer.id : -1;
  details.si_value = timer.value;
  const int process = process_at(timer.process).id;
  timer.thread != 0 ? system_call(SYS_rt_tgsigqueueinfo, process, timer.thread, timer.signal, &details)
                    : system_call(SYS_rt_sigqueueinfo, process, timer.signal, &details);
}

Timer& interval_timer(int which) noexcept {
  Timer& timer = find_or_add_timer(Timer::Kind::interval, which,
                                   which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID);
  timer.signal = which == ITIMER_REAL ? SIGALRM : which == ITIMER_VIRTUAL ? SIGVTALRM : SIGPROF;
  return timer;
}

}  // namespace

void share_timers(SharedSpace& space) noexcept { timers = space.take<Timers>(); }

SimulatedTime fire_due_timers() noexcept {
  SimulatedTime next = kNever;
  for (Timer& timer : timers->all.all()) {
    if (timer.has_fired || CpuClock::is_one(timer.clock)) continue;
    timer.due <= scheduler->now() ? fire(timer) : void(next = std::min(next, unless_endless(timer.due)));
  }
  return next;
}

void fire_cpu_timers() noexcept {
  if (!timers->has_cpu_timers) return;
  for (Timer& timer : timers->all.all()) {
    if (!timer.has_fired && CpuClock::is_one(timer.clock) && timer.expirations() != 0) fire(timer);
  }
}

bool has_cpu_timers() noexcept { return timers->has_cpu_timers; }

bool fire_timer_here() noexcept {
  constexpr int kNumbersNotNoted = 256;  // For descriptors that were not noted, such as those passed over a socket.
  Timer& timer = timers->all.items[timers->firing];
  Label label{};
  const auto is_it = [&](int descriptor) { return read_label(descriptor, label) == 0 && label.serial == timer.id; };
  int descriptor = is_it(timer.descriptor) ? timer.descriptor : 0;
  while (!is_it(descriptor)) {
    if (++descriptor > timers->highest_descriptor + kNumbersNotNoted) return false;
  }
  timer.descriptor = descriptor;
  const itimerspec long_ago = label.setting(1);
  system_call(SYS_timerfd_settime, descriptor, TFD_TIMER_ABSTIME, &long_ago, nullptr);
  // The descriptor becomes readable only after the kernel's timer interrupt.
  while (!is_ready(descriptor, POLLIN)) continue;
  return true;
}

void note_signal_taken(siginfo_t& details) noexcept {
  const bool is_from_timer = details.si_code == SI_TIMER;
  for (Timer& timer : timers->all.all()) {
    if (!timer.has_fired || timer.signal != details.si_signo || timer.process != current->process) continue;
    const bool is_its_own = is_from_timer && timer.kind == Timer::Kind::posix && timer.id == details.si_timerid;
    // A signal below the real-time ones is pending only once, however many sent it.
    if (!is_its_own && timer.signal >= __SIGRTMIN) continue;
    timer.overrun = overrun_at_restart(timer);
    if (is_its_own) details.si_overrun = timer.overrun;
  }
  if (is_from_timer && details.si_timerid == -1) details.si_code = SI_KERNEL, details.si_timerid = 0;
}

void restart_timers_of(int signal) noexcept {
  for (Timer& timer : timers->all.all()) {
    if (timer.has_fired && timer.signal == signal && timer.process == current->process) restart(timer);
  }
}

void note_events_read(int descriptor, std::span<std::byte> bytes) noexcept {
  if (std::ranges::none_of(timers->all.all(), &Timer::has_fired)) return;
  if (Label label{}; bytes.size() == sizeof(std::int64_t) && read_label(descriptor, label) == 0) {
    Timer* const timer = find_timer(Timer::Kind::descriptor, label.serial);
    const std::int64_t expirations = timer != nullptr ? restart(*timer) : 1;
    std::memcpy(bytes.data(), &expirations, sizeof expirations);
  }
  for (; !bytes.empty() && bytes.size() % sizeof(signalfd_siginfo) == 0;
       bytes = bytes.subspan(sizeof(signalfd_siginfo))) {
    signalfd_siginfo& record = *reinterpret_cast<signalfd_siginfo*>(bytes.data());
    if (record.ssi_code != SI_TIMER) continue;
    siginfo_t details{.si_signo = static_cast<int>(record.ssi_signo), .si_code = SI_TIMER};
    details.si_timerid = static_cast<int>(record.ssi_tid);
    note_signal_taken(details);
    record.ssi_code = details.si_code;
    record.ssi_tid = details.si_timerid;
    record.ssi_overrun = details.si_overrun;
  }
}

void note_new_descriptor(long descriptor) noexcept {
  timers->highest_descriptor = std::max(timers->highest_descriptor, static_cast<int>(descriptor));
}

void remove_timers_of(ProcessSlot process, bool keeps_interval_timers) noexcept {
  remove_timers([&](const Timer& timer) {
    return timer.process == process &&
           (timer.kind == Timer::Kind::posix || (timer.kind == Timer::Kind::interval && !keeps_interval_timers));
  });
}

long create_timer_descriptor(Call& call) {
  const long descriptor = call.pass();
  if (descriptor < 0) return descriptor;
  note_new_descriptor(descriptor);
  const itimerspec at_rest = Label{call.integer(0), ++timers->labels_made}.setting(0);
  system_call(SYS_timerfd_settime, descriptor, 0, &at_rest, nullptr);
  return descriptor;
}

long use_timer_descriptor(Call& call) {
  const bool sets = call.number == SYS_timerfd_settime;
  if (const long error = sets ? check_setting(call.pointer<itimerspec>(2)) : 0) return error;
  Label label{};
  if (const long error = read_label(call.integer(0), label)) return error;
  if (label.serial == 0) label.serial = ++timers->labels_made;  // The timer was created outside the run.
  Timer& timer = find_or_add_timer(Timer::Kind::descriptor, label.serial, label.clock);
  if (!sets) return copy_out(call.pointer<itimerspec>(1), setting_of(timer));
  const itimerspec at_rest = label.setting(0);
  if (const long error = system_call(call.with(2, &at_rest).with(3, nullptr))) return error;
  observe_output(*current, Channel::shared);
  timer.descriptor = call.integer(0);
  const itimerspec before = arm(timer, *call.pointer<itimerspec>(2), (call.integer(1) & TFD_TIMER_ABSTIME) != 0);
  return copy_out_if_wanted(call.pointer<itimerspec>(3), before);
}

long create_posix_timer(Call& call) {
  if (const long error = call.pass()) return error;
  const int id = *call.pointer<int>(2);
  Timer& timer = find_or_add_timer(Timer::Kind::posix, id, call.integer(0));
  const sigevent* const event = call.pointer<sigevent>(1);
  timer.signal = event == nullptr ? SIGALRM : event->sigev_notify == SIGEV_NONE ? 0 : event->sigev_signo;
  timer.value = event == nullptr ? sigval{.sival_int = id} : event->sigev_value;
  if (event != nullptr && event->sigev_notify == SIGEV_THREAD_ID) timer.thread = event->_sigev_un._tid;
  return 0;
}

long use_posix_timer(Call& call) {
  Timer* const timer = find_timer(Timer::Kind::posix, call.integer(0));
  if (timer == nullptr) return call.pass();
  if (call.number == SYS_timer_gettime) return copy_out(call.pointer<itimerspec>(1), setting_of(*timer));
  if (call.number == SYS_timer_getoverrun) {
    // If the signal's default action is to ignore it, the kernel discards it, and no handler restarts the timer.
    const bool is_gone = timer->has_fired && timer->signal != 0 && timer->thread == 0 &&
                         (*current->actions)[timer->signal].is_default() &&
                         (interpose::pending_signals() & bit_of(timer->signal)) == 0;
    if (is_gone) timer->overrun = overrun_at_restart(*timer);
    return timer->overrun;
  }
  if (call.number == SYS_timer_delete) {
    remove_timers([&](const Timer& other) { return &other == timer; });
    return call.pass();
  }
  const itimerspec* const setting = call.pointer<itimerspec>(2);
  if (const long error = setting == nullptr ? -EINVAL : check_setting(setting)) return error;
  observe_output(*current, Channel::shared);
  return copy_out_if_wanted(call.pointer<itimerspec>(3), arm(*timer, *setting, (call.integer(1) & TIMER_ABSTIME) != 0));
}

long use_interval_timer(Call& call) {
  itimerval wanted{};
  if (const long error = system_call(SYS_getitimer, call.integer(0), &wanted)) return error;
  Timer& timer = interval_timer(call.integer(0));
  const itimerspec old = setting_of(timer);
  const itimerval before{to_timeval(length_of(old.it_interval)), to_timeval(length_of(old.it_value))};
  if (call.number == SYS_getitimer) return copy_out(call.pointer<itimerval>(1), before);
  if (call.words[1] != 0 && !can_read(call.pointer<itimerval>(1))) return -EFAULT;
  wanted = call.words[1] != 0 ? *call.pointer<itimerval>(1) : itimerval{};
  for (const timeval& time : {wanted.it_interval, wanted.it_value}) {
    if (time.tv_sec < 0 || time.tv_usec < 0 || time.tv_usec >= 1'000'000) return -EINVAL;
  }
  arm(timer, {to_timespec(wanted.it_interval), to_timespec(wanted.it_value)}, false);
  return copy_out_if_wanted(call.pointer<itimerval>(2), before);
}

long set_alarm(Call& call) {
  const timespec left =
      arm(interval_timer(ITIMER_REAL), {{}, {static_cast<unsigned>(call.words[0]), 0}}, false).it_value;
  // To the nearest second, but never to 0, which would mean no alarm.
  return left.tv_sec + (left.tv_nsec >= (left.tv_sec == 0 ? 1 : 500'000'000) ? 1 : 0);
}

}  // namespace ringside::hunt
