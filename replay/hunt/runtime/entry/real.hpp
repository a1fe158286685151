// The C library's functions that the hunt's hooks stand in front of.
#pragma once

#include <array>

#include "interpose/real.hpp"

namespace ringside::hunt {

// clang-format off
inline constexpr std::array kRealNames{
    "__libc_start_main", "aligned_alloc", "calloc", "clock_gettime", "close", "epoll_wait", "exit", "fork", "free",
    "fstat", "fstat64", "fstatat", "fstatat64", "get_nprocs", "gettimeofday", "lseek", "lseek64", "lstat", "lstat64",
    "malloc", "memalign", "memmove", "memset", "poll", "posix_memalign", "pread", "pread64", "pthread_barrier_init",
    "pthread_barrier_wait", "pthread_cancel", "pthread_clockjoin_np", "pthread_cond_broadcast",
    "pthread_cond_clockwait", "pthread_cond_destroy", "pthread_cond_init", "pthread_cond_signal",
    "pthread_cond_timedwait", "pthread_cond_wait", "pthread_create", "pthread_join", "pthread_mutex_clocklock",
    "pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_trylock", "pthread_mutex_unlock", "pthread_once",
    "pthread_rwlock_clockrdlock", "pthread_rwlock_clockwrlock", "pthread_rwlock_rdlock", "pthread_rwlock_timedrdlock",
    "pthread_rwlock_timedwrlock", "pthread_rwlock_tryrdlock", "pthread_rwlock_trywrlock", "pthread_rwlock_unlock",
    "pthread_rwlock_wrlock", "pthread_spin_lock", "pthread_spin_trylock", "pthread_spin_unlock", "pthread_timedjoin_np",
    "pthread_tryjoin_np", "pwrite", "pwrite64", "read", "readv", "realloc", "realpath", "recv", "recvfrom", "recvmsg",
    "sched_getcpu", "sched_yield", "sem_clockwait", "sem_post", "sem_timedwait", "sem_trywait", "sem_wait", "send",
    "sendmsg", "sendto", "stat", "stat64", "syscall", "sysconf", "time", "write", "writev", "open", "open64", "openat",
    "openat64", "epoll_ctl", "clock"};
// clang-format on
using Real = interpose::RealFunctions<kRealNames>;

}  // namespace ringside::hunt
