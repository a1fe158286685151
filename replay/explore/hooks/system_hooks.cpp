// syscall(), random numbers, the current CPU, and the end of the process.
#include <sched.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>

#include <fmt/format.h>

#include "explore/hooks/futex.hpp"
#include "explore/hooks/hook.hpp"
#include "explore/hooks/mapping.hpp"
#include "interpose/system_call.hpp"

using namespace ringside::explorer;
using ringside::interpose::FutexCall;
using ringside::interpose::SystemCall;

namespace {

// Each thread has a sequence of its own, so that its numbers do not depend on how the threads interleave.
std::uint32_t draw(Thread& thread, Address caller) {
  Runtime::current().warn(
      thread, caller, Warning::Kind::let_pass,
      "random numbers are the same in every execution, while ringside::choose tries each; one is drawn");
  thread.random_state = thread.random_state * 6364136223846793005U + 1442695040888963407U;
  return static_cast<std::uint32_t>(thread.random_state >> 32);
}

long draw_bytes(Thread& thread, void* bytes, std::size_t size, Address caller) {
  library_access(thread, bytes, size, Touch::write);
  for (std::size_t index = 0; index < size; ++index)
    static_cast<std::uint8_t*>(bytes)[index] = static_cast<std::uint8_t>(draw(thread, caller));
  return static_cast<long>(size);
}

// A thread may migrate at any time. Two CPUs are enough to show both that threads share one and that they do not.
int choose_cpu(Thread& thread, Address caller) {
  return replays_version_below(3) ? 0 : choose_variant(thread, 2, caller);
}

int report_cpu(Thread& thread, unsigned* cpu, unsigned* node, Address caller) {
  if (cpu != nullptr) {
    const int chosen = choose_cpu(thread, caller);
    library_access(thread, cpu, sizeof *cpu, Touch::write);
    *cpu = static_cast<unsigned>(chosen);
  }
  if (node != nullptr) library_access(thread, node, sizeof *node, Touch::write), *node = 0;
  return 0;
}

long futex(Thread& thread, const FutexCall& call, Address caller) {
  if (call.kind == FutexCall::Kind::other) refuse(thread, "a futex operation other than wait and wake");
  if (call.bitset == 0) return -EINVAL;
  const Address word = address_of(call.word);
  if (call.kind == FutexCall::Kind::wake) return futex_wake(thread, word, call.value, call.bitset, caller);
  // A bad pointer must fault here, on the fiber.
  static_cast<void>(*pointer_to<volatile int>(word));
  const Operation load{.address = word, .pc = caller, .action = Action::load, .size = sizeof *call.word};
  return futex_wait(thread,
                    {word, load, static_cast<std::uint32_t>(call.value), call.timeout, call.is_absolute, call.bitset},
                    caller);
}

long system_call_in_body(Thread& thread, const SystemCall& call, Address caller) {
  const std::size_t size = static_cast<std::size_t>(call.words[1]);
  switch (call.number) {
    case SYS_futex: return ringside::interpose::with_errno(futex(thread, FutexCall(call), caller));
    case SYS_gettid: return 1000 + thread.number;
    case SYS_sched_yield: return 0;
    case SYS_getcpu: return report_cpu(thread, call.pointer<unsigned>(0), call.pointer<unsigned>(1), caller);
    case SYS_getrandom: return draw_bytes(thread, call.pointer<void>(0), size, caller);
    case SYS_munmap: return unmap_pages(thread, call.pointer<void>(0), size, caller);
    case SYS_mmap:
      return static_cast<long>(
          address_of(map_pages(thread,
                               {call.pointer<void>(0), size, static_cast<int>(call.words[2]),
                                static_cast<int>(call.words[3]), static_cast<int>(call.words[4]), call.words[5]},
                               caller)));
    case SYS_write: Runtime::current().memory().outside().note_side_effect(); [[fallthrough]];
    case SYS_getpid:
    case SYS_rt_sigprocmask:
    case SYS_sched_getaffinity: return call.pass_to(RINGSIDE_REAL(syscall));
    case SYS_membarrier: refuse(thread, "membarrier");
    default: current_thread = nullptr; refuse(thread, fmt::format("system call {}", call.number));
  }
}

// The other threads keep running, since each may take any number of steps before the process ends.
[[noreturn]] void end_process(Thread& thread, int status) {
  current_thread = nullptr;
  if (status == 0) Runtime::current().stop(thread, Thread::Status::exited);
  Runtime::current().fail_here(thread, Verdict::crash, fmt::format("the program exits with status {}", status),
                               "exits");
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
#define RINGSIDE_EXIT_HOOK(name, exceptions)                                \
  void name(int status) exceptions {                                        \
    if (Thread* const thread = body_thread()) end_process(*thread, status); \
    RINGSIDE_REAL(name)(status);                                            \
    __builtin_unreachable();                                                \
  }

extern "C" {

long syscall(long number, ...) noexcept {
  va_list rest;
  va_start(rest, number);
  const SystemCall call = SystemCall::from_list(number, rest);
  va_end(rest);
  Thread* const thread = body_thread();
  return thread == nullptr ? call.pass_to(RINGSIDE_REAL(syscall))
                           : system_call_in_body(*thread, call, RINGSIDE_CALLER());
}

pid_t gettid() noexcept { return static_cast<pid_t>(syscall(SYS_gettid)); }

// clang-format off
RINGSIDE_HOOK(int, sched_getcpu, () noexcept, (), choose_cpu(thread, caller))
RINGSIDE_HOOK(int, getcpu, (unsigned* cpu, unsigned* node) noexcept, (cpu, node), report_cpu(thread, cpu, node, caller))

RINGSIDE_HOOK(int, rand, () noexcept, (), static_cast<int>(draw(thread, caller) >> 1))
RINGSIDE_HOOK(long, random, () noexcept, (), draw(thread, caller) >> 1)
RINGSIDE_HOOK(void, srand, (unsigned seed) noexcept, (seed), void(thread.random_state = seed))
RINGSIDE_HOOK(void, srandom, (unsigned seed) noexcept, (seed), void(thread.random_state = seed))
RINGSIDE_HOOK(ssize_t, getrandom, (void* bytes, std::size_t size, unsigned flags), (bytes, size, flags),
              draw_bytes(thread, bytes, size, caller))
RINGSIDE_HOOK(int, getentropy, (void* bytes, std::size_t size), (bytes, size),
              (draw_bytes(thread, bytes, size, caller), 0))
// std::random_device::_M_getval()
RINGSIDE_HOOK(unsigned, _ZNSt13random_device9_M_getvalEv, (void* device), (device), draw(thread, caller))

RINGSIDE_EXIT_HOOK(exit, noexcept)
RINGSIDE_EXIT_HOOK(quick_exit, noexcept)
RINGSIDE_EXIT_HOOK(_Exit, noexcept)
RINGSIDE_EXIT_HOOK(_exit, )
// clang-format on
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
