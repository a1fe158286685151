#include "explore/run/threads/thread_exit.hpp"

#include <climits>

namespace ringside::explorer {
namespace {

constinit std::array<void (*)(void*), PTHREAD_KEYS_MAX> key_destructors{};

/// Takes the next handler off the thread's lists. Its `run` is null when none is left.
Thread::Cleanup next_handler(Thread& thread) {
  const InsideExplorer inside;
  if (!thread.cleanups.empty()) {
    const Thread::Cleanup cleanup = thread.cleanups.back();
    thread.cleanups.pop_back();
    return cleanup;
  }
  while (!thread.keys.empty()) {
    const pthread_key_t key = thread.keys.back();
    thread.keys.pop_back();
    void* const value = pthread_getspecific(key);
    pthread_setspecific(key, nullptr);
    if (value != nullptr && key_destructors[key] != nullptr) return {key_destructors[key], value};
  }
  return {};
}

}  // namespace

void note_key_destructor(pthread_key_t key, void (*destructor)(void*)) { key_destructors[key] = destructor; }

void run_exit_handlers(Thread& thread) {
  for (Thread::Cleanup handler = next_handler(thread); handler.run != nullptr; handler = next_handler(thread))
    handler.run(handler.object);
}

void forget_keys(Thread& thread) {
  for (const pthread_key_t key : thread.keys) pthread_setspecific(key, nullptr);
  thread.keys.clear();
}

}  // namespace ringside::explorer
