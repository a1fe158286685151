// The C library's functions that the recorder hooks.
#pragma once

#include <array>

#include "interpose/real.hpp"

namespace ringside::preload {

// clang-format off
inline constexpr std::array kRealNames{
    "__libc_start_main", "__longjmp_chk", "_longjmp", "longjmp", "siglongjmp", "mlockall", "syscall",
    "pthread_clockjoin_np", "pthread_join", "pthread_timedjoin_np", "pthread_tryjoin_np",
    "pthread_barrier_init", "pthread_barrier_wait", "pthread_once",
    "dlclose", "prctl", "pthread_cond_broadcast", "pthread_cond_clockwait", "pthread_cond_destroy",
    "pthread_cond_init", "pthread_cond_signal", "pthread_cond_timedwait", "pthread_cond_wait", "pthread_create",
    "pthread_mutex_clocklock", "pthread_mutex_init", "pthread_mutex_lock", "pthread_mutex_timedlock",
    "pthread_mutex_trylock", "pthread_mutex_unlock", "pthread_rwlock_clockrdlock", "pthread_rwlock_clockwrlock",
    "pthread_rwlock_init", "pthread_rwlock_rdlock", "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock",
    "pthread_rwlock_tryrdlock", "pthread_rwlock_trywrlock", "pthread_rwlock_unlock", "pthread_rwlock_wrlock",
    "pthread_setname_np", "pthread_spin_init", "pthread_spin_lock", "pthread_spin_trylock", "pthread_spin_unlock",
    "sem_clockwait", "sem_close", "sem_init", "sem_post", "sem_timedwait", "sem_wait"};
// clang-format on
using Real = interpose::RealFunctions<kRealNames>;

}  // namespace ringside::preload

#define RINGSIDE_HOOK extern "C" [[gnu::visibility("default")]]
