// Threads, processes, programs and futexes.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <atomic>
#include <cfenv>
#include <cstdio>
#include <cstdlib>

#include "hunt/conformance/transcript.hpp"

namespace {

alignas(16) char childs_stack[1 << 16];

void show_status_of(long child) {
  int status = -1;
  SHOW(RAW(wait4, child, &status, __WALL, nullptr) == child), SHOW(status);
}

void children() {
  static int shared = 0;
  const auto change = [](void* /*unused*/) { return ++shared; };
  for (const int flags : {SIGCHLD, CLONE_VM, CLONE_VM | CLONE_VFORK | SIGCHLD, CLONE_VFORK})
    show_status_of(clone(change, childs_stack + sizeof childs_stack, flags, nullptr)), SHOW(shared);
  CALL(clone, CLONE_THREAD, nullptr, nullptr, nullptr, nullptr);
  const long forked = RAW(fork);
  if (forked == 0) RAW(exit, 3);
  show_status_of(forked);
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): it is SYS_vfork.
  if (child == 0) RAW(exit_group, ++shared);
  siginfo_t details{};
  CALL(waitid, P_PID, child, &details, WEXITED | WNOWAIT, nullptr), SHOW(details.si_status), show_status_of(child),
      SHOW(shared);
  CALL(wait4, -1, nullptr, 0, nullptr), CALL(wait4, -1, nullptr, 0x100, nullptr);
  const Ends ends = make_pipe();
  const pid_t waiting = fork();
  if (waiting == 0) _exit(static_cast<int>(read(ends.in, &details, 1)));
  handle(SIGUSR1), CALL(wait4, waiting, nullptr, WNOHANG, nullptr), SIGNALLED,
      CALL(wait4, waiting, nullptr, 0, nullptr);
  handle(SIGCHLD), write(ends.out, "a", 1), show_status_of(waiting), SHOW(last_signal.si_signo);
}

void programs() {
  const char* const words[]{"sh", "-c", "exit $STATUS", nullptr};
  const char* const environment[]{"STATUS=5", "LD_PRELOAD=libm.so.6", nullptr};
  CALL(execve, "/none", words, environment), CALL(execve, "/bin/sh", words, bad_address);
  pid_t child = fork();
  if (child == 0) ONCE_BLOCKED(RAW(execveat, AT_FDCWD, "/bin/sh", words, environment, 0)), pause();
  show_status_of(child);
  SHOW(posix_spawn(&child, "/none", nullptr, nullptr, const_cast<char**>(words), nullptr));
  // A handler that waits for any child must not take the shell's status.
  std::signal(SIGCHLD, [](int /*signal*/) { waitpid(-1, nullptr, WNOHANG); });
  SHOW(std::system("exit 4")), std::signal(SIGCHLD, SIG_DFL);
  FILE* const output = popen("echo a | tr a b", "r");
  SHOW(std::fgetc(output)), SHOW(pclose(output));
}

void threads() {
  // Takes pthread_create straight from the C library, as jemalloc does, which bypasses any hook.
  const auto create =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(dlopen("libc.so.6", RTLD_NOW), "pthread_create"));
  pthread_t thread{};
  void* result = nullptr;
  std::fesetround(FE_UPWARD);
  SHOW(create(
      &thread, nullptr, [](void* /*unused*/) { return std::fegetround() == FE_UPWARD ? bad_address : nullptr; },
      nullptr));
  SHOW(pthread_join(thread, &result)), SHOW(result == bad_address), SHOW(pthread_join(pthread_self(), nullptr));
  static const Ends ends = make_pipe();
  static std::atomic<int> reader = 0;
  for (void* (*const wait)(void*) :
       {+[](void* /*unused*/) -> void* { return reader = gettid(), std::fgetc(fdopen(ends.in, "r")), nullptr; },
        +[](void* byte) -> void* { return reader = gettid(), read(ends.in, static_cast<void*>(&byte), 1), nullptr; }}) {
    reader = 0;
    pthread_create(&thread, nullptr, wait, nullptr);
    while (reader == 0) RAW(sched_yield);
    const timespec soon = a_moment_from_now(CLOCK_REALTIME);
    await_sleep_of(reader), SHOW(pthread_tryjoin_np(thread, nullptr)),
        SHOW(pthread_timedjoin_np(thread, nullptr, &soon));
    // glibc's setuid signals every thread, and waits for each to run a handler.
    SHOW(setuid(getuid()));
    // Wait for it to block again: newer glibc loses a cancellation that arrives during setuid's signal handler.
    await_sleep_of(reader), SHOW(pthread_cancel(thread)), SHOW(pthread_join(thread, &result)),
        SHOW(result == PTHREAD_CANCELED);
  }
  const pid_t child = fork();
  static pthread_t first = pthread_self();
  if (child == 0) {
    pthread_create(
        &thread, nullptr, [](void* /*unused*/) -> void* { _exit(pthread_join(first, nullptr) + 7); }, nullptr);
    pthread_exit(nullptr);
  }
  show_status_of(child);
}

void futexes() {
  int word = 0;
  int other = 0;
  const timespec soon = a_moment_from_now(CLOCK_REALTIME);
  CALL(futex, &word, FUTEX_WAIT, 1, nullptr), CALL(futex, &word, FUTEX_WAIT, 0, &kMoment),
      CALL(futex, &word, FUTEX_WAIT, 0, &kBadTime);
  CALL(futex, bad_address, FUTEX_WAIT, 0, nullptr), CALL(futex, &word, FUTEX_WAIT_BITSET, 0, nullptr, nullptr, 0),
      CALL(futex, &word, 99, 0);
  CALL(futex, &word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0, &soon, nullptr, 1);
  handle(SIGUSR1), SIGNALLED, CALL(futex, &word, FUTEX_WAIT, 0, nullptr);
  long woken = 0;
  ONCE_BLOCKED(woken = 10 * RAW(futex, &word, FUTEX_CMP_REQUEUE, 0, 1L, &other, 0),
               woken += 100 * RAW(futex, &word, FUTEX_WAKE, 1), woken += RAW(futex, &other, FUTEX_WAKE, 1)),
      CALL(futex, &word, FUTEX_WAIT, 0, nullptr);
  SHOW(woken), CALL(futex, &word, FUTEX_LOCK_PI, 0, nullptr), CALL(futex, &word, FUTEX_LOCK_PI, 0, nullptr);
  ONCE_BLOCKED(woken = RAW(futex, &word, FUTEX_LOCK_PI, 0, &soon)), usleep(20'000),
      SHOW(RAW(membarrier, MEMBARRIER_CMD_QUERY, 0) != 0);
  SHOW(woken), CALL(futex, &word, FUTEX_UNLOCK_PI), SHOW(word);
}

void locks() {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  static bool has_written = false;
  static std::atomic<int> writer = 0;
  pthread_t thread{};
  pthread_rwlock_rdlock(&lock);
  pthread_create(
      &thread, nullptr,
      [](void* shared) -> void* {
        writer = gettid(), pthread_rwlock_wrlock(static_cast<pthread_rwlock_t*>(shared)), has_written = true;
        return pthread_rwlock_unlock(static_cast<pthread_rwlock_t*>(shared)), nullptr;
      },
      &lock);
  while (writer == 0) sched_yield();
  await_sleep_of(writer), SHOW(pthread_rwlock_tryrdlock(&lock)), pthread_rwlock_unlock(&lock),
      pthread_rwlock_rdlock(&lock), SHOW(has_written);
  pthread_join(thread, nullptr);
  pthread_mutex_t robust;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes), pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST),
      pthread_mutex_init(&robust, &attributes);
  pthread_create(
      &thread, nullptr,
      [](void* mutex) -> void* { return pthread_mutex_lock(static_cast<pthread_mutex_t*>(mutex)), nullptr; }, &robust);
  pthread_join(thread, nullptr), SHOW(pthread_mutex_lock(&robust)), SHOW(pthread_mutex_unlock(&robust));
}

void the_machine() {
  cpu_set_t allowed{};
  cpu_set_t one{};
  unsigned cpu = 0;
  SHOW(RAW(sched_getaffinity, 0, sizeof allowed, &allowed) > 0), CALL(sched_setaffinity, 0, sizeof one, &one),
      CALL(getcpu, &cpu, nullptr, nullptr);
  CPU_SET(cpu, &one), SHOW(CPU_ISSET(cpu, &allowed)), CALL(sched_setaffinity, 0, sizeof one, &one),
      sched_getaffinity(0, sizeof allowed, &allowed);
  SHOW(CPU_EQUAL(&one, &allowed)), SHOW(sched_getcpu() == static_cast<int>(cpu));
  unsigned attributes[14]{56};
  const sched_param none{};
  CALL(sched_setscheduler, 0, SCHED_BATCH, &none), CALL(sched_getscheduler, 0),
      CALL(sched_getattr, 0, attributes, 56, 0), SHOW(attributes[1]);
  attributes[1] = SCHED_OTHER, CALL(sched_setattr, 0, attributes, 0), CALL(sched_getscheduler, 0);
  CALL(getrandom, attributes, 9, 0), CALL(getrandom, attributes, 9, 99), CALL(prctl, PR_GET_DUMPABLE), CALL(unshare, 0),
      CALL(setns, -1, 0);
  const long mapping = RAW(mmap, nullptr, 4096L, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
  RAW(mprotect, mapping, 4096L, PROT_READ), RAW(mprotect, mapping + 1, 4096L, PROT_READ);
  SHOW(RAW(mremap, mapping, 4096L, 1L << 20, MREMAP_MAYMOVE) > 0), CALL(mlockall, 0),
      RAW(mlockall, MCL_CURRENT | MCL_ONFAULT), CALL(munlockall);
}

}  // namespace

std::span<const Scenario> task_scenarios() {
  static constexpr Scenario kAll[]{{"children", children}, {"programs", programs}, {"threads", threads},
                                   {"futexes", futexes},   {"locks", locks},       {"the_machine", the_machine}};
  return kAll;
}
