// The real functions, which an interposer's hooks hide.
//
// All of them are looked up before the program's own code runs. A later dlsym would clear the error that the program
// is about to fetch with dlerror(), and would take the loader's lock in the middle of one of the program's calls.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

namespace ringside::interpose {

/// Before glibc 2.36, dlsym(RTLD_NEXT) returns a function's oldest version, not the one that programs link against. On
/// x86-64 the oldest condition variables have a different layout. Always asking for the new version would skip a
/// sanitizer's hooks, which are unversioned, so it is asked for only when dlsym returned the oldest.
inline void* current_version_of([[maybe_unused]] const char* name, void* next) noexcept {
#if defined(__x86_64__)
  const std::string_view wanted = name;
  const bool has_two_layouts = wanted.starts_with("pthread_cond_") && wanted != "pthread_cond_clockwait";
  if (has_two_layouts && next == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5")) return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
  return next;
}

/// `Names` is an array of the names of all functions that one interposer needs.
template <const auto& Names>
class RealFunctions {
 public:
  static void find_all() noexcept {
    // Find every function first, since the version look-ups below may call a hooked function.
    for (std::size_t index = 0; index < Names.size(); ++index) {
      if (__atomic_load_n(&addresses[index], __ATOMIC_RELAXED) == nullptr)
        __atomic_store_n(&addresses[index], dlsym(RTLD_NEXT, Names[index]), __ATOMIC_RELAXED);
    }
    for (std::size_t index = 0; index < Names.size(); ++index)
      __atomic_store_n(&addresses[index], current_version_of(Names[index], addresses[index]), __ATOMIC_RELAXED);
  }

  static consteval std::size_t index_of(std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(Names, name) - Names.begin());
  }

  template <std::size_t Index>
  [[gnu::always_inline]] static void* address() noexcept {
    static_assert(Index < Names.size(), "add the function to this interposer's list of names");
    // Only another library that is linked with `-z initfirst` can call a hook before find_all() has run.
    if (__atomic_load_n(&addresses[Index], __ATOMIC_RELAXED) == nullptr) [[unlikely]]
      find_all();
    return __atomic_load_n(&addresses[Index], __ATOMIC_RELAXED);
  }

 private:
  // Not std::array or std::atomic: an explorer check may link instrumented copies of them, which call the hooks.
  static constinit inline void* addresses[Names.size()]{};
};

}  // namespace ringside::interpose

/// The real function that the hook `name` hides. Each interposer must alias its RealFunctions as `Real`.
#define RINGSIDE_REAL(name) (reinterpret_cast<decltype(&::name)>(Real::address<Real::index_of(#name)>()))
