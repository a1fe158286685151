#include <ringside/profiler.hpp>

extern "C" void run_plugin() {
  static ringside::Lockable<std::mutex> mutex("plugin-lock");
  RINGSIDE_SCOPE("plugin-scope");
  const std::lock_guard lock(mutex);
}
