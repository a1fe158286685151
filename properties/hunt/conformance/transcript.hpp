// The conformance program writes down what Linux answers. It must write the same when it is hunted, under any schedule.
//
// So a scenario shows nothing that depends on timing: it waits until a thread is blocked, never for a fixed time.
#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <span>

struct Scenario {
  const char* name;
  void (*run)();
};

std::span<const Scenario> descriptor_scenarios();
std::span<const Scenario> file_scenarios();
std::span<const Scenario> time_scenarios();
std::span<const Scenario> signal_scenarios();
std::span<const Scenario> task_scenarios();
/// Carries out the calls that RapidCheck has written to the file `calls`.
void run_generated_calls();

/// Writes down the result, with errno if it is -1, and returns it.
long show(const char* what, long result);

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
/// The system call itself, which is trapped. The C library's function may take a short cut.
#define RAW(name, ...) syscall(SYS_##name __VA_OPT__(, ) __VA_ARGS__)
#define CALL(name, ...) show(#name "(" #__VA_ARGS__ ")", RAW(name __VA_OPT__(, ) __VA_ARGS__))

inline constexpr timespec kMoment{0, 2'000'000};
inline constexpr timespec kHour{3600, 0};
inline constexpr timespec kBadTime{0, 1'000'000'000};
inline void* const bad_address = reinterpret_cast<void*>(8);  // NOLINT(performance-no-int-to-ptr)

long nanoseconds_on(clockid_t clock);
timespec a_moment_from_now(clockid_t clock);
void await_sleep_of(int thread);

/// How often the handler that handle() installs has run, and the last siginfo_t that it received.
inline volatile std::sig_atomic_t signals_handled = 0;
inline siginfo_t last_signal{};
void handle(int signal, int flags = 0);
sigset_t set_of(int signal);

struct Ends {
  int in;
  int out;
};
Ends make_pipe();
Ends make_sockets(int type);

/// Does some work on another thread, which takes no signals, once this one is blocked.
template <typename Work>
class WhenBlocked {
 public:
  explicit WhenBlocked(Work work) : work_(work) {
    sigset_t all;
    sigset_t own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    pthread_create(&thread_, nullptr, run, this);
    pthread_sigmask(SIG_SETMASK, &own, nullptr);
  }
  WhenBlocked(const WhenBlocked&) = delete;
  WhenBlocked& operator=(const WhenBlocked&) = delete;
  ~WhenBlocked() { pthread_join(thread_, nullptr); }

 private:
  static void* run(void* self) {
    await_sleep_of(static_cast<WhenBlocked*>(self)->blocked_);
    static_cast<WhenBlocked*>(self)->work_();
    return nullptr;
  }

  Work work_;
  int blocked_ = gettid();
  pthread_t thread_{};
};

// The helper thread is joined at the end of the statement: `ONCE_BLOCKED(close(end)), CALL(read, ...);`
#define ONCE_BLOCKED(...) static_cast<void>(WhenBlocked([&] { static_cast<void>((__VA_ARGS__)); }))
#define SIGNALLED ONCE_BLOCKED(kill(getpid(), SIGUSR1))
