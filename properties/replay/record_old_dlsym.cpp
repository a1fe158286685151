// Stands in for dlsym as it was up to glibc 2.35, where RTLD_NEXT gives the oldest version of a function.
#include <dlfcn.h>

#include <initializer_list>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void* dlsym(void* /*handle*/, const char* name) noexcept {
  for (const char* const version : {"GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.30"}) {
    if (void* const function = dlvsym(RTLD_NEXT, name, version)) return function;
  }
  return nullptr;
}
