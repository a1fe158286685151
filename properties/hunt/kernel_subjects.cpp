// Bugs that show only if files, writes, descriptors and clocks behave as on Linux, and what the hunt must refuse.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "hunt/subject.hpp"

namespace {

// When wrong, it fails if the other thread creates the folder between access() and mkdir().
void both_make_a_folder(bool wrong) {
  const auto make = [&] { expect(access("made", F_OK) == 0 || mkdir("made", 0700) == 0 || !wrong, "a folder"); };
  rmdir("made");
  const std::jthread other(make);
  make();
}

void leaves_a_temporary_file(bool wrong) {
  std::array<char, 16> name{"left-XXXXXX"};
  close(mkstemp(name.data()));
  both_make_a_folder(wrong);
  unlink(name.data());
}

// When wrong, it assumes that with SA_RESTART a write is never short.
void write_under_a_signal(bool wrong) {
  static std::array<char, 200'000> bytes;
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0, "a pipe");
  std::signal(SIGUSR1, [](int /*signal*/) {});
  const std::jthread reader([&, writer = pthread_self()] {
    pthread_kill(writer, SIGUSR1);
    for (char byte[4096]; read(ends[0], byte, sizeof byte) > 0;) continue;
  });
  const long count = write(ends[1], bytes.data(), bytes.size());
  close(ends[1]);
  expect(count == std::ssize(bytes) || !wrong, "a whole write");
}

// When wrong, it expects a close to end another thread's read.
void stops_a_reader(bool wrong) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  char byte = 0;
  const std::jthread reader([&] { recv(ends[0], &byte, 1, 0); });
  wrong ? close(ends[0]) : shutdown(ends[0], SHUT_RD);
}

// When wrong, it does not carry tv_nsec into tv_sec, which matters in the last tenth of each second.
void builds_a_deadline(bool wrong) {
  sem_t never;
  sem_init(&never, 0, 0);
  timespec end{};
  clock_gettime(CLOCK_REALTIME, &end);
  end.tv_nsec += 100'000'000;
  if (!wrong) end = {end.tv_sec + end.tv_nsec / 1'000'000'000, end.tv_nsec % 1'000'000'000};
  expect(sem_timedwait(&never, &end) != 0 && errno == ETIMEDOUT, "a timeout");
}

// When wrong, its watchdog timer allows only 5 ms, which a loaded machine can exceed.
void guards_with_a_timer(bool wrong) {
  timer_t guard{};
  const itimerspec limit{{}, {wrong ? 0 : 60, 5'000'000}};
  expect(timer_create(CLOCK_MONOTONIC, nullptr, &guard) == 0 && timer_settime(guard, 0, &limit, nullptr) == 0,
         "a timer");
  std::thread([] {}).join();
}

void traces_itself(bool /*wrong*/) { ptrace(PTRACE_TRACEME); }

// Starts a hunt as on a kernel before 5.11.
void hunts_without_dispatch(bool /*wrong*/) {
  std::array<sock_filter, 6> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
                                    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_SYSCALL_USER_DISPATCH, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
         "a filter");
  execlp("ringside", "ringside", "hunt", "--", "true", nullptr);
}

}  // namespace

Scenarios kernel_scenarios() {
  return {{"folder", both_make_a_folder},
          {"leftover", leaves_a_temporary_file},
          {"short-write", write_under_a_signal},
          {"close", stops_a_reader},
          {"carry", builds_a_deadline},
          {"guard-timer", guards_with_a_timer},
          {"traces", traces_itself},
          {"without-dispatch", hunts_without_dispatch}};
}
