// The C library's real functions, which the hunt's hooks interpose.
#pragma once

#include <array>

#include "interpose/own_code.hpp"
#include "interpose/real.hpp"

namespace ringside::hunt {

// clang-format off
inline constexpr std::array kRealNames{
    "__cxa_atexit", "__libc_start_main", "aligned_alloc", "bcmp", "calloc", "clock", "clock_gettime", "close",
    "dup2", "epoll_ctl", "epoll_wait", "exit", "fgets", "flockfile", "fmemopen", "fork", "fputs", "fread", "free", "fstat",
    "fstat64", "fstatat", "fstatat64", "ftrylockfile", "funlockfile", "fwrite", "get_nprocs", "gettimeofday", "glob",
    "glob64", "lseek", "lseek64", "lstat", "lstat64", "malloc", "memalign", "memchr", "memcmp", "memcpy", "memmove",
    "memset", "open", "open64", "openat", "openat64", "poll", "posix_memalign", "posix_spawn", "posix_spawnp",
    "pread", "pread64", "pthread_attr_getaffinity_np", "pthread_barrier_init", "pthread_barrier_wait",
    "pthread_cancel", "pthread_clockjoin_np", "pthread_cond_broadcast", "pthread_cond_clockwait",
    "pthread_cond_destroy", "pthread_cond_init", "pthread_cond_signal", "pthread_cond_timedwait", "pthread_cond_wait",
    "pthread_create", "pthread_getaffinity_np", "pthread_join", "pthread_kill", "pthread_mutex_clocklock",
    "pthread_mutex_destroy", "pthread_mutex_init", "pthread_mutex_lock", "pthread_mutex_timedlock",
    "pthread_mutex_trylock", "pthread_mutex_unlock", "pthread_once", "pthread_rwlock_clockrdlock",
    "pthread_rwlock_clockwrlock", "pthread_rwlock_rdlock", "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock",
    "pthread_rwlock_tryrdlock", "pthread_rwlock_trywrlock", "pthread_rwlock_unlock", "pthread_rwlock_wrlock",
    "pthread_setcanceltype", "pthread_spin_lock", "pthread_spin_trylock", "pthread_spin_unlock",
    "pthread_timedjoin_np", "pthread_tryjoin_np", "puts", "pwrite", "pwrite64", "read", "readv", "realloc",
    "realpath", "recv", "recvfrom", "recvmsg", "regexec", "sched_getaffinity", "sched_getcpu", "sched_yield",
    "sem_clockwait", "sem_getvalue", "sem_post", "sem_timedwait", "sem_trywait", "sem_wait", "send", "sendmsg",
    "sendto", "stat", "stat64", "strcasecmp", "strcat", "strchr", "strcmp", "strcpy", "strdup", "strlen",
    "strncasecmp", "strncmp", "strncpy", "strndup", "strnlen", "strrchr", "strstr", "syscall", "sysconf", "time",
    "vfprintf", "vprintf", "vsnprintf", "vsprintf", "write", "writev",
    "asctime", "clearenv", "ctime", "getenv", "getgrgid", "getgrnam", "gethostbyname", "getpwnam", "getpwuid", "gmtime",
    "localtime", "putenv", "setenv", "strtok", "unsetenv", "pvalloc", "valloc"};
// clang-format on
using Real = interpose::RealFunctions<kRealNames>;

/// The C library's own functions on memory and strings, by their index in kRealNames. The runtime's copies and
/// comparisons go straight to these, since AddressSanitizer would otherwise check them.
constinit inline void* in_c_library[kRealNames.size()]{};

/// Call it at start-up. Later, the loader's lock may be held by a parked thread, or have a breakpoint.
inline void find_real_functions() noexcept {
  Real::find_all();
  for (std::size_t index = 0; index < kRealNames.size(); ++index) {
    const std::string_view name = kRealNames[index];
    if (name.starts_with("mem") || name.starts_with("str"))
      in_c_library[index] = dlvsym(RTLD_NEXT, kRealNames[index], "GLIBC_2.2.5");
  }
}

template <std::size_t Index>
[[gnu::always_inline]] inline void* real_for(const void* caller) noexcept {
  const bool is_for_the_runtime =
      in_c_library[Index] != nullptr && interpose::is_own_code(interpose::address_of(caller));
  return is_for_the_runtime ? in_c_library[Index] : Real::address<Index>();
}

}  // namespace ringside::hunt

#define RINGSIDE_REAL_FOR_CALLER(name, hook) \
  (reinterpret_cast<decltype(&(hook))>(real_for<Real::index_of(#name)>(__builtin_return_address(0))))
