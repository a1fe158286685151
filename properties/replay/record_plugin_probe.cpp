// A library whose constructor takes the program's first lock between a failed dlopen and its dlerror.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>

namespace {

pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;

[[gnu::constructor]] void probe_for_plugin() {
  if (dlopen("no-such-plugin.so", RTLD_NOW) != nullptr) return;
  pthread_mutex_lock(&log_mutex);
  pthread_mutex_unlock(&log_mutex);
  std::puts(dlerror() != nullptr ? "the error is kept" : "the error is lost");
}

}  // namespace
