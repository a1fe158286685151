// The C library's functions that the hunt's hooks stand in front of.
#pragma once

#include <array>

#include "interpose/real.hpp"

namespace ringside::hunt {

// clang-format off
inline constexpr std::array kRealNames{
    "_Fork", "__libc_start_main", "accept", "accept4", "alarm", "aligned_alloc", "bind", "calloc", "clock",
    "clock_gettime", "clock_nanosleep", "clone", "close", "connect", "epoll_ctl", "epoll_pwait", "epoll_pwait2",
    "epoll_wait", "execve", "execvpe", "exit", "fexecve", "fork", "free", "get_nprocs", "getentropy", "getrandom",
    "gettimeofday", "kill", "listen", "malloc", "memalign", "memmove", "memset", "mmap", "nanosleep", "pause", "poll",
    "popen", "posix_memalign", "posix_spawn", "posix_spawnp", "ppoll", "pselect", "pthread_barrier_init",
    "pthread_barrier_wait", "pthread_cancel", "pthread_clockjoin_np", "pthread_cond_broadcast",
    "pthread_cond_clockwait", "pthread_cond_destroy", "pthread_cond_init", "pthread_cond_signal",
    "pthread_cond_timedwait", "pthread_cond_wait", "pthread_create", "pthread_getaffinity_np",
    "pthread_getschedparam", "pthread_join", "pthread_kill", "pthread_mutex_clocklock", "pthread_mutex_lock",
    "pthread_mutex_timedlock", "pthread_mutex_trylock", "pthread_mutex_unlock", "pthread_once",
    "pthread_rwlock_clockrdlock", "pthread_rwlock_clockwrlock", "pthread_rwlock_rdlock", "pthread_rwlock_timedrdlock",
    "pthread_rwlock_timedwrlock", "pthread_rwlock_tryrdlock", "pthread_rwlock_trywrlock", "pthread_rwlock_unlock",
    "pthread_rwlock_wrlock", "pthread_setaffinity_np", "pthread_sigmask", "pthread_spin_lock", "pthread_spin_trylock",
    "pthread_spin_unlock", "pthread_timedjoin_np", "pthread_tryjoin_np", "read", "readv", "realloc", "realpath",
    "recvfrom", "recvmsg", "sched_getaffinity", "sched_getcpu", "sched_getscheduler", "sched_setaffinity",
    "sched_yield", "select", "sem_clockwait", "sem_post", "sem_timedwait", "sem_trywait", "sem_wait", "sendmsg",
    "sendto", "setitimer", "shutdown", "sigaction", "signal", "sigprocmask", "sigqueue", "sigsuspend", "sigtimedwait",
    "sigwait", "sigwaitinfo", "sleep", "syscall", "sysconf", "system", "time", "timer_create", "timerfd_create",
    "timerfd_gettime", "timerfd_settime", "timespec_get", "usleep", "wait4", "waitid", "write", "writev"};
// clang-format on
using Real = interpose::RealFunctions<kRealNames>;

}  // namespace ringside::hunt
