// The functions that an interposer's hooks stand in front of.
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

/// Before glibc 2.36, dlsym(RTLD_NEXT) gives the oldest version of a function, and not the one that programs are linked
/// with. On x86-64 the oldest condition variables have another layout. Asking for the version outright would skip the
/// hooks of a sanitizer, which have none, so it is asked for only when the oldest came back.
inline void* current_version_of([[maybe_unused]] const char* name, void* next) noexcept {
#if defined(__x86_64__)
  const std::string_view wanted = name;
  const bool has_two_layouts = wanted.starts_with("pthread_cond_") && wanted != "pthread_cond_clockwait";
  if (has_two_layouts && next == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5")) return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
  return next;
}

/// `Names` is an array of all that one interposer needs.
template <const auto& Names>
class RealFunctions {
 public:
  static void find_all() noexcept {
    // First all of them, since the second round may call one.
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
    // Only a library that also asks to be initialised first can call a hook this early.
    if (__atomic_load_n(&addresses[Index], __ATOMIC_RELAXED) == nullptr) [[unlikely]]
      find_all();
    return __atomic_load_n(&addresses[Index], __ATOMIC_RELAXED);
  }

 private:
  // Not std::array or std::atomic: a check may hold instrumented copies of their functions, which call the hooks.
  static constinit inline void* addresses[Names.size()]{};
};

}  // namespace ringside::interpose

/// The function that the hook of this name hides. Each interposer calls its own RealFunctions `Real`.
#define RINGSIDE_REAL(name) (reinterpret_cast<decltype(&::name)>(Real::address<Real::index_of(#name)>()))
