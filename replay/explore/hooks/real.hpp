// The functions that the explorer's hooks stand in front of.
#pragma once

#include <array>

#include "interpose/real.hpp"

namespace ringside::explorer {

// clang-format off
inline constexpr std::array kRealNames{
    "__assert_fail", "__cxa_guard_abort", "__cxa_guard_acquire", "__cxa_guard_release", "__cxa_thread_atexit_impl",
    "clock_gettime", "clock_nanosleep", "epoll_wait", "exit", "fork", "gettimeofday", "munmap", "nanosleep", "poll",
    "pthread_barrier_wait", "pthread_cancel", "pthread_cond_broadcast", "pthread_cond_clockwait",
    "pthread_cond_signal", "pthread_cond_timedwait", "pthread_cond_wait", "pthread_create", "pthread_detach",
    "pthread_exit", "pthread_join", "pthread_key_create", "pthread_mutex_clocklock", "pthread_mutex_lock",
    "pthread_mutex_timedlock", "pthread_mutex_trylock", "pthread_mutex_unlock", "pthread_once",
    "pthread_rwlock_clockrdlock", "pthread_rwlock_clockwrlock", "pthread_rwlock_rdlock",
    "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock", "pthread_rwlock_tryrdlock",
    "pthread_rwlock_trywrlock", "pthread_rwlock_unlock", "pthread_rwlock_wrlock", "pthread_setspecific",
    "pthread_spin_lock", "pthread_spin_trylock", "pthread_spin_unlock", "pthread_timedjoin_np",
    "pthread_tryjoin_np", "sched_yield", "sem_clockwait", "sem_init", "sem_post", "sem_timedwait", "sem_trywait",
    "sem_wait", "sleep", "syscall", "usleep"};
// clang-format on
using Real = interpose::RealFunctions<kRealNames>;

}  // namespace ringside::explorer
