// Programs that a careless recorder would change, or report falsely on. Each prints what it saw.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>

#include "subject_modes.hpp"

std::mutex last_mutex;

namespace {

void take_last() { const std::lock_guard lock(last_mutex); }

void lock_all_memory() {
  const int result = mlockall(MCL_CURRENT | MCL_FUTURE);
  take_last();
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmLck:";) continue;
  long kilobytes = 0;
  status >> kilobytes;
  std::printf("%d, %s\n", result, kilobytes < 100'000 ? "little" : "much");
}

void forbid_opening_files() {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  std::printf("%d\n", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
  std::thread(take_last).join();
  // A build for coverage opens files at exit.
  std::fflush(stdout);
  _exit(0);
}

void lock_on_a_small_stack() {
  constexpr std::size_t kGuard = 64 << 10;
  constexpr std::size_t kStack = 6 << 10;
  char* const memory = static_cast<char*>(mmap(nullptr, 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory + kGuard, kGuard, PROT_READ | PROT_WRITE);
  ucontext_t host;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = memory + kGuard, .ss_flags = 0, .ss_size = kStack};
  fiber.uc_link = &host;
  makecontext(&fiber, take_last, 0);
  std::printf("%d\n", swapcontext(&host, &fiber));
}

void jump_out_of_handlers() {
  static sigjmp_buf back;
  static pthread_cond_t unused = PTHREAD_COND_INITIALIZER;
  static int jumps = 0;
  std::signal(SIGALRM, [](int /*signal*/) { siglongjmp(back, 1); });
  sigsetjmp(back, 1);
  if (++jumps < 200) {
    const itimerval soon{{}, {0, 100}};
    setitimer(ITIMER_REAL, &soon, nullptr);
    for (;;) pthread_cond_signal(&unused);
  }
  take_last();
  std::printf("%d\n", jumps);
}

void unlock_what_another_holds() {
  for (const bool is_robust : {true, false}) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    is_robust ? pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST)
              : pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_t mutex;
    pthread_mutex_init(&mutex, &attributes);
    pthread_mutex_lock(&mutex);
    std::thread([&] { std::printf("%d\n", pthread_mutex_unlock(&mutex)); }).join();
    pthread_mutex_unlock(&mutex);
  }
  take_last();
}

/// A mutex in a mapped file keeps its number from the last recording, so the recorder's salt must prevent a clash.
void lock_in_a_file() {
  const int file = open("mutex", O_RDWR | O_CREAT, 0600);
  std::printf("%d\n", ftruncate(file, 4096));
  void* const memory =
      mmap(reinterpret_cast<void*>(0x1000'0000'0000), 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const bool is_first_run = static_cast<char*>(memory)[4095]++ == 0;
  std::unique_lock outer(last_mutex, std::defer_lock);
  if (!is_first_run) outer.lock();
  std::thread([&] { const std::lock_guard lock(*static_cast<std::mutex*>(memory)); }).join();
}

void execute_from_another_thread() {
  std::thread([] { usleep(2000), execl("/proc/self/exe", "subject", "plain", nullptr); }).join();
}

void sleep_and_lock() { usleep(2000), take_last(); }

}  // namespace

int main(int count, char** words) {
  return run_mode(count, words,
                  {{"mlockall", lock_all_memory},
                   {"seccomp", forbid_opening_files},
                   {"fiber", lock_on_a_small_stack},
                   {"longjmp", jump_out_of_handlers},
                   {"eperm", unlock_what_another_holds},
                   {"file", lock_in_a_file},
                   {"exec", execute_from_another_thread},
                   {"plain", sleep_and_lock}});
}
