// The functions that the explorer's hooks stand in front of.
#pragma once

#include <array>

#include "interpose/real.hpp"

namespace ringside::explorer {

// clang-format off
inline constexpr std::array kRealNames{
    "__assert_fail", "__cxa_atexit", "__cxa_end_catch", "__cxa_guard_abort", "__cxa_guard_acquire",
    "__cxa_guard_release", "__cxa_thread_atexit_impl", "_exit", "_Exit", "clock", "clock_gettime", "clock_nanosleep",
    "exit", "getcpu", "getentropy", "getrandom", "gettimeofday", "malloc_usable_size", "mmap", "munmap", "nanosleep", "poll", "select",
    "pthread_barrier_destroy", "pthread_barrier_wait", "pthread_cond_broadcast", "pthread_cond_clockwait",
    "pthread_cond_destroy", "pthread_cond_signal", "pthread_cond_timedwait", "pthread_cond_wait", "pthread_create",
    "pthread_detach", "pthread_exit", "pthread_join", "pthread_key_create", "pthread_key_delete",
    "pthread_mutex_clocklock", "pthread_mutex_destroy", "pthread_mutex_lock", "pthread_mutex_timedlock",
    "pthread_mutex_trylock", "pthread_mutex_unlock", "pthread_once", "pthread_rwlock_clockrdlock",
    "pthread_rwlock_clockwrlock", "pthread_rwlock_destroy", "pthread_rwlock_rdlock", "pthread_rwlock_timedrdlock",
    "pthread_rwlock_timedwrlock", "pthread_rwlock_tryrdlock", "pthread_rwlock_trywrlock", "pthread_rwlock_unlock",
    "pthread_rwlock_wrlock", "pthread_setspecific", "pthread_spin_destroy", "pthread_spin_lock", "pthread_spin_trylock",
    "pthread_spin_unlock", "quick_exit", "rand", "random", "sched_getcpu", "sched_yield", "sem_clockwait",
    "sem_destroy", "sem_getvalue", "sem_post", "sem_timedwait", "sem_trywait", "sem_wait", "sleep", "srand", "srandom",
    "syscall", "time", "timespec_get", "usleep", "_ZNSt13random_device9_M_getvalEv",
    "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv", "_ZNSt8__detail11__wait_args19_M_setup_proxy_waitEPKv",
    "_ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE",
    "_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE",
    "_ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE",
    "_ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE"};
// clang-format on
using Real = interpose::RealFunctions<kRealNames>;

}  // namespace ringside::explorer

/// RINGSIDE_REAL, for a function of the C++ runtime.
#define RINGSIDE_REAL_ABI(name) (reinterpret_cast<decltype(&abi::name)>(Real::address<Real::index_of(#name)>()))
