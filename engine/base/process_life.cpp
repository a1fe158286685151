#include <ringside/detail/process_life.hpp>

#if !defined(_WIN32)
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include <ringside/detail/signals_blocked.hpp>

namespace ringside::detail {

bool around_forks([[maybe_unused]] void (*before)(), [[maybe_unused]] void (*in_parent)(),
                  [[maybe_unused]] void (*in_child)()) noexcept {
#if defined(_WIN32)
  return false;
#else
  return pthread_atfork(before, in_parent, in_child) == 0;
#endif
}

#if defined(__linux__)

namespace {

struct Census {
  std::mutex mutex;
  std::uint64_t engine_threads = 0;
  bool has_main_left = false;
  bool is_watched = false;
  sigset_t blocked_by_main{};
};
constinit Census census;

// /proc/self/task has one hard link for each thread, plus two. stat() needs no descriptor, and the process may have run
// out of those.
std::uint64_t threads_of_process() noexcept {
  struct stat folder{};
  return stat("/proc/self/task", &folder) == 0 ? folder.st_nlink - 2 : 0;
}

bool is_only_the_engine_left() noexcept {
  constexpr std::uint64_t kMainAndWatcher = 2;
  const std::lock_guard lock(census.mutex);
  return threads_of_process() == census.engine_threads + kMainAndWatcher;
}

void* exit_after_last_thread(void* /*unused*/) {
  while (!is_only_the_engine_left()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  // exit() runs the program's own exit handlers. Take the main thread's signal mask, so that a signal can end them.
  pthread_sigmask(SIG_SETMASK, &census.blocked_by_main, nullptr);
  std::exit(0);
}

void watch_if_needed(const std::lock_guard<std::mutex>& /*of the census*/) noexcept {
  if (!census.has_main_left || census.engine_threads == 0 || std::exchange(census.is_watched, true)) return;
  pthread_t watcher{};
  with_signals_blocked([&] { return pthread_create(&watcher, nullptr, exit_after_last_thread, nullptr); });
}

/// Detects pthread_exit on the main thread. A key's destructor runs then, and does not run when the process exits.
struct MainThreadKey {
  MainThreadKey() noexcept;
  ~MainThreadKey() { pthread_key_delete(key); }
  pthread_key_t key{};
} main_thread;

MainThreadKey::MainThreadKey() noexcept {
  pthread_key_create(&key, [](void* /*unused*/) {
    const std::lock_guard lock(census.mutex);
    pthread_sigmask(SIG_BLOCK, nullptr, &census.blocked_by_main);
    census.has_main_left = true;
    watch_if_needed(lock);
  });
  if (gettid() == getpid()) pthread_setspecific(key, this);
  around_forks(nullptr, nullptr, [] {
    std::construct_at(&census);
    pthread_setspecific(main_thread.key, &main_thread);
  });
}

}  // namespace

EngineThread::EngineThread() noexcept {
  pthread_setname_np(pthread_self(), "ringside");
  const std::lock_guard lock(census.mutex);
  ++census.engine_threads;
  watch_if_needed(lock);
}

EngineThread::~EngineThread() {
  const std::lock_guard lock(census.mutex);
  --census.engine_threads;
}

#else

EngineThread::EngineThread() noexcept = default;
EngineThread::~EngineThread() = default;

#endif

}  // namespace ringside::detail
