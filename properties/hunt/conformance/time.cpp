// Clocks, sleeps, timers and the timeouts of locks.
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <sys/wait.h>

#include <cstdlib>

#include "hunt/conformance/transcript.hpp"

namespace {

bool is_near(long one, long other) { return std::labs(one - other) < 600; }

void clocks() {
  timespec time{};
  for (clockid_t clock = -1; clock <= 12; ++clock) CALL(clock_gettime, clock, &time);
  CALL(clock_gettime, CLOCK_REALTIME, bad_address), CALL(gettimeofday, bad_address, nullptr), CALL(time, bad_address);
  timeval calendar{};
  timex adjustment{};
  struct sysinfo machine{};
  CALL(gettimeofday, &calendar, nullptr), RAW(adjtimex, &adjustment), CALL(sysinfo, &machine),
      std::timespec_get(&time, TIME_UTC);
  SHOW(is_near(calendar.tv_sec, RAW(time, nullptr))), SHOW(is_near(calendar.tv_sec, time.tv_sec));
  SHOW(RAW(clock_adjtime, CLOCK_REALTIME, &adjustment) < 0 || is_near(calendar.tv_sec, adjustment.time.tv_sec));
  SHOW(is_near(machine.uptime, nanoseconds_on(CLOCK_BOOTTIME) / 1'000'000'000));
  CALL(clock_settime, CLOCK_MONOTONIC, &time), CALL(settimeofday, nullptr, nullptr);
}

void cpu_time() {
  constexpr long kTick = 10'000'000;
  const long before = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
  usleep(100'000);
  SHOW(before > 0), SHOW(nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - before < 5 * kTick);
  if (fork() == 0) {
    while (std::clock() < 30'000) continue;
    _exit(0);
  }
  rusage usage{};
  const auto is_long = [&] { return usage.ru_utime.tv_usec + usage.ru_stime.tv_usec >= 20'000; };
  wait4(-1, nullptr, 0, &usage), SHOW(is_long());
  CALL(getrusage, RUSAGE_CHILDREN, &usage), SHOW(is_long()), CALL(getrusage, 99, &usage);
  tms ticks{};
  RAW(times, &ticks), SHOW(ticks.tms_cutime + ticks.tms_cstime >= 1);
  const itimerval soon{{}, {0, 10'000}};
  handle(SIGPROF), CALL(setitimer, ITIMER_PROF, &soon, nullptr);
  while (signals_handled == 0) continue;
}

void sleeps() {
  timespec left{};
  CALL(nanosleep, &kBadTime, nullptr), CALL(nanosleep, bad_address, nullptr), CALL(nanosleep, nullptr, nullptr);
  for (clockid_t clock : {CLOCK_THREAD_CPUTIME_ID, CLOCK_MONOTONIC_RAW, 99})
    CALL(clock_nanosleep, clock, 0, &kMoment, nullptr);
  for (const clockid_t clock : {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME}) {
    const timespec end = a_moment_from_now(clock);
    CALL(clock_nanosleep, clock, TIMER_ABSTIME, &end, nullptr),
        SHOW(nanoseconds_on(clock) > end.tv_sec * 1'000'000'000 + end.tv_nsec);
  }
  handle(SIGUSR1, SA_RESTART);
  SIGNALLED, CALL(nanosleep, &kHour, &left), SHOW(left.tv_sec / 100);
  constexpr timespec kCentury{100L * 365 * 86'400, 0};
  SIGNALLED, CALL(nanosleep, &kCentury, &left), SHOW(left.tv_sec / 86'400);
}

void timer_descriptors() {
  const int timer = static_cast<int>(RAW(timerfd_create, CLOCK_REALTIME, 0));
  itimerspec setting{kHour, kHour};
  itimerspec old{};
  long count = 0;
  CALL(timerfd_create, 99, 0), CALL(timerfd_settime, 0, 0, &setting, nullptr),
      CALL(timerfd_settime, timer, 64, &setting, nullptr);
  CALL(timerfd_settime, timer, 0, &setting, &old), SHOW(old.it_interval.tv_sec);
  CALL(timerfd_gettime, timer, &old), SHOW(old.it_interval.tv_sec), SHOW((old.it_value.tv_sec - 1) / 100);
  setting.it_value = {};
  CALL(timerfd_settime, timer, 0, &setting, nullptr), CALL(timerfd_gettime, timer, &old), SHOW(old.it_interval.tv_sec);
  // The first expiry is just over ten hours in the past.
  setting.it_value = {std::time(nullptr) - 36'600, 0};
  CALL(timerfd_settime, timer, TFD_TIMER_ABSTIME, &setting, nullptr), CALL(read, timer, &count, 8), SHOW(count);
  setting = {{}, kMoment};
  const int copy = fcntl(timer, F_DUPFD, 300);
  CALL(timerfd_settime, timer, 0, &setting, nullptr), dup2(open("f", O_CREAT | O_RDWR, 0600), timer);
  if (fork() == 0) _exit(static_cast<int>(read(copy, &count, 8) + count));
  int status = 0;
  close(copy), wait(&status), SHOW(WEXITSTATUS(status)), SHOW(lseek(timer, 0, SEEK_END));
}

void posix_timers() {
  int timer = 0;
  sigevent event{.sigev_value = {7}, .sigev_signo = SIGRTMIN, .sigev_notify = SIGEV_SIGNAL};
  const sigset_t set = set_of(SIGRTMIN);
  sigprocmask(SIG_BLOCK, &set, nullptr);
  CALL(timer_create, 99, &event, &timer), CALL(timer_create, CLOCK_REALTIME, &event, &timer);
  itimerspec setting{kHour, {std::time(nullptr) - 36'600, 0}};
  CALL(timer_settime, timer + 1, 0, &setting, nullptr), CALL(timer_settime, timer, TIMER_ABSTIME, &setting, nullptr);
  siginfo_t details{};
  SHOW(sigwaitinfo(&set, &details)), SHOW(details.si_code), SHOW(details.si_int), SHOW(details.si_overrun);
  CALL(timer_getoverrun, timer), CALL(timer_gettime, timer, &setting), SHOW(setting.it_value.tv_sec / 400);
  setting = {kMoment, kMoment};
  CALL(timer_settime, timer, 0, &setting, nullptr);
  signalfd_siginfo record{};
  const int signals = signalfd(-1, &set, 0);
  for (int round = 0; round < 3; ++round) SHOW(read(signals, &record, sizeof record)), SHOW(record.ssi_int);
  CALL(timer_delete, timer), CALL(timer_delete, timer);
}

void interval_timers() {
  itimerval setting{{0, 2000}, {0, 2000}};
  const itimerval bad{{}, {0, 1'000'000}};
  CALL(alarm, 3600), SHOW(RAW(alarm, 0) / 1000), CALL(setitimer, 9, &setting, nullptr),
      CALL(setitimer, ITIMER_REAL, &bad, nullptr);
  handle(SIGALRM), CALL(setitimer, ITIMER_REAL, &setting, nullptr);
  for (int round = 0; round < 3; ++round) CALL(pause), SHOW(last_signal.si_code);
  if (fork() == 0) _exit(static_cast<int>(alarm(0)));
  CALL(getitimer, ITIMER_REAL, &setting), SHOW(setting.it_interval.tv_usec), alarm(0);
  int status = -1;
  wait(&status), SHOW(status);
}

void timed_locks() {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t on_the_calendar = PTHREAD_COND_INITIALIZER;
  const timespec uptime{nanoseconds_on(CLOCK_MONOTONIC) / 1'000'000'000 + 3600, 0};
  SHOW(pthread_mutex_timedlock(&mutex, &kBadTime)), SHOW(pthread_mutex_timedlock(&mutex, &kBadTime));
  SHOW(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &uptime)),
      SHOW(pthread_cond_timedwait(&on_the_calendar, &mutex, &kBadTime));
  // This condition variable uses CLOCK_REALTIME, on which a CLOCK_MONOTONIC deadline is decades in the past.
  const long start = nanoseconds_on(CLOCK_MONOTONIC);
  SHOW(pthread_cond_timedwait(&on_the_calendar, &mutex, &uptime)),
      SHOW(nanoseconds_on(CLOCK_MONOTONIC) - start < 600'000'000'000);
  ONCE_BLOCKED(pthread_cond_signal(&on_the_calendar)),
      SHOW(pthread_cond_clockwait(&on_the_calendar, &mutex, CLOCK_MONOTONIC, &uptime));
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  const timespec soon = a_moment_from_now(CLOCK_MONOTONIC);
  SHOW(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &soon)), SHOW(sem_timedwait(&semaphore, &kBadTime));
  handle(SIGUSR1, SA_RESTART), SIGNALLED, SHOW(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &uptime));
  const timespec in_fifty_years{std::time(nullptr) + 50L * 365 * 86'400, 0};
  ONCE_BLOCKED(sem_post(&semaphore)), SHOW(sem_timedwait(&semaphore, &in_fifty_years));
}

}  // namespace

std::span<const Scenario> time_scenarios() {
  static constexpr Scenario kAll[]{{"clocks", clocks},
                                   {"cpu_time", cpu_time},
                                   {"sleeps", sleeps},
                                   {"timer_descriptors", timer_descriptors},
                                   {"posix_timers", posix_timers},
                                   {"interval_timers", interval_timers},
                                   {"timed_locks", timed_locks}};
  return kAll;
}
