// A user's program, which the benchmarks build against an installed Ringside. It prints what a scope costs beside two
// clock reads: the ratio of their times in the median round and in the fastest, and then the instructions of each.
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <vector>

#include <ringside/profiler.hpp>

namespace {

using Loop = void (*)(int count);

[[gnu::noinline]] void read_clocks(int count) {
  for (int item = 0; item < count; ++item) {
    asm volatile("" : : "r"(ringside::detail::read_counter()));
    asm volatile("" : : "r"(ringside::detail::read_counter()));
  }
}

[[gnu::noinline]] void record_scopes(int count) {
  for (int item = 0; item < count; ++item) {
    RINGSIDE_SCOPE("draw");
  }
}

double seconds_of(Loop loop) {
  // Long enough to go round the lane, so that its cache misses count.
  constexpr int kCount = 300'000;
  const auto start = std::chrono::steady_clock::now();
  loop(kCount);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Steps a child through the loop, since a virtual machine may have no hardware counters.
long steps_of(Loop loop, int count) {
  const pid_t child = fork();
  if (child == 0) {
    const ringside::Capture capture;
    loop(2);
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) raise(SIGSTOP);
    loop(count);
    _exit(0);
  }
  long steps = 0;
  for (int status = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status); ++steps)
    ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr);
  return steps;
}

long instructions_of(Loop loop) { return (steps_of(loop, 200) - steps_of(loop, 100)) / 100; }

}  // namespace

int main() {
  constexpr int kRounds = 201;
  const long scope_instructions = instructions_of(record_scopes);
  const long floor_instructions = instructions_of(read_clocks);
  const ringside::Capture capture;
  std::vector<double> floors;
  std::vector<double> scopes;
  for (int round = 0; round < kRounds; ++round) {
    floors.push_back(seconds_of(read_clocks));
    scopes.push_back(seconds_of(record_scopes));
  }
  std::ranges::sort(floors);
  std::ranges::sort(scopes);
  std::printf("%f %f %ld %ld\n", scopes[kRounds / 2] / floors[kRounds / 2], scopes[0] / floors[0], scope_instructions,
              floor_instructions);
  return scope_instructions > floor_instructions && capture.snapshot("/dev/null").records > 0 ? 0 : 1;
}
