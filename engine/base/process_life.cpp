#include <ringside/detail/process_life.hpp>

#if !defined(_WIN32)
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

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

constinit std::atomic<std::uint64_t> threads_started{0};
constinit std::atomic<std::uint64_t> threads_ended{0};
constinit std::atomic<bool> has_main_left{false};
constinit std::atomic<bool> is_watched{false};

constinit sigset_t blocked_by_main{};

// The folder has a link for each thread and two more. Counting them needs no descriptor, which may have run out.
std::uint64_t threads_of_process() noexcept {
  struct stat folder{};
  return stat("/proc/self/task", &folder) == 0 ? folder.st_nlink - 2 : 0;
}

void* exit_after_last_thread(void* /*unused*/) {
  constexpr std::uint64_t kMainAndThis = 2;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    // In this order, so that only a thread which lived through the count is taken for the engine's.
    const std::uint64_t started = threads_started;
    const std::uint64_t threads = threads_of_process();
    if (threads + threads_ended == started + kMainAndThis && threads >= kMainAndThis) break;
  }
  // What runs at exit is the program's own, and a signal must be able to end it.
  pthread_sigmask(SIG_SETMASK, &blocked_by_main, nullptr);
  std::exit(0);
}

void watch_if_needed() noexcept {
  if (!has_main_left || threads_started == threads_ended || is_watched.exchange(true)) return;
  pthread_t watcher{};
  with_signals_blocked([&] { return pthread_create(&watcher, nullptr, exit_after_last_thread, nullptr); });
}

/// The destructor of a key runs when its thread leaves by pthread_exit, and not when the process exits.
struct MainThreadKey {
  MainThreadKey() noexcept;
  ~MainThreadKey() { pthread_key_delete(key); }
  pthread_key_t key{};
} main_thread;

MainThreadKey::MainThreadKey() noexcept {
  pthread_key_create(&key, [](void* /*unused*/) {
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked_by_main);
    has_main_left = true;
    watch_if_needed();
  });
  if (gettid() == getpid()) pthread_setspecific(key, this);
  around_forks(nullptr, nullptr, [] {
    threads_ended = threads_started.load();
    has_main_left = is_watched = false;
    pthread_setspecific(main_thread.key, &main_thread);
  });
}

}  // namespace

EngineThread::EngineThread() noexcept {
  pthread_setname_np(pthread_self(), "ringside");
  ++threads_started;
  watch_if_needed();
}

EngineThread::~EngineThread() { ++threads_ended; }

#else

EngineThread::EngineThread() noexcept = default;
EngineThread::~EngineThread() = default;

#endif

}  // namespace ringside::detail
