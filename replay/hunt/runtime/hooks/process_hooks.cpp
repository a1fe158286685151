// Starting processes and programs, waiting for them, and exiting.
#include <alloca.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <utility>

#include "hunt/runtime/addresses.hpp"
#include "hunt/runtime/debugger.hpp"
#include "hunt/runtime/descriptors.hpp"
#include "hunt/runtime/hooks/hook.hpp"
#include "hunt/runtime/notes.hpp"
#include "hunt/runtime/processes.hpp"
#include "hunt/runtime/signals.hpp"
#include "hunt/runtime/verdict.hpp"

using namespace ringside::hunt;

namespace {

/// Calls `start(environment)`, with all that a new program needs in order to load.
template <typename Start>
auto start_program(Thread& self, char* const* environment, Start start) {
  const Inside inside(self);
  const std::size_t count = room_for(environment);
  const std::span<char*> room(static_cast<char**>(alloca(count * sizeof(char*))), count);
  // The loader reads the cycle counter before any handler is there.
  trap_cycle_counter(false);
  const auto result = start(with_hunts_variables(environment, room));
  trap_cycle_counter(true);
  return result;
}

template <typename Exec>
int replace_program(Thread& self, Caller caller, char* const* environment, Exec exec) {
  step(self, Operation::fork, nullptr, caller);
  run().processes[own_process].is_executing = true;
  const int result = start_program(self, environment, exec);
  run().processes[own_process].is_executing = false;
  return result;
}

template <typename Spawn>
int spawn_program(Thread& self, Caller caller, pid_t* result, char* const* environment, Spawn spawn) {
  step(self, Operation::fork, nullptr, caller);
  expect_child(self);
  pid_t child = -1;
  const int error = start_program(self, environment, [&](char* const* variables) { return spawn(&child, variables); });
  await_child(self, error == 0 ? child : -1);
  if (error == 0 && result != nullptr) *result = child;
  return error;
}

FILE* open_command(Thread& self, Caller caller, const char* command, const char* mode) {
  step(self, Operation::fork, nullptr, caller);
  expect_child(self);
  FILE* const stream = start_program(self, environ, [&](char* const* variables) {
    char** const own = std::exchange(environ, const_cast<char**>(variables));
    FILE* const opened = RINGSIDE_REAL(popen)(command, mode);
    environ = own;
    return opened;
  });
  await_child(self, stream != nullptr ? 0 : -1);
  return stream;
}

int run_command(const char* command) {
  if (command == nullptr) return 1;
  const std::array<const char*, 4> words{"sh", "-c", command, nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawn(&child, "/bin/sh", nullptr, nullptr, const_cast<char**>(words.data()), environ) != 0) return 127 << 8;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return -1;
  }
  return status;
}

struct ChildStart {
  int (*entry)(void*);
  void* argument;
};

// GoogleTest's death tests start their child this way.
int clone_process(Thread& self, Caller caller, ChildStart start, void* stack, int flags) {
  if ((flags & ~CSIGNAL) != 0) give_up("calls clone for more than a plain child process");
  step(self, Operation::fork, nullptr, caller);
  expect_child(self);
  const auto begin = [](void* argument) {
    arrive_as_forked_child();
    return static_cast<ChildStart*>(argument)->entry(static_cast<ChildStart*>(argument)->argument);
  };
  const int child = RINGSIDE_REAL(clone)(begin, stack, flags, &start);
  await_child(self, child);
  return child;
}

/// `attempt` is the call with WNOHANG, and says whether it is done. Returns false when a signal interrupts the wait.
template <typename HasNews, typename Attempt>
bool await_news_of_child(Thread& self, Caller caller, int options, HasNews has_news, Attempt attempt) {
  step(self, Operation::wait_child, nullptr, caller,
       (options & WNOHANG) != 0 && self.operation == Operation::wait_child);
  const auto is_over = [](const void* context) { return (*static_cast<const HasNews*>(context))(); };
  while (!attempt() && (options & WNOHANG) == 0) {
    // A child's end both sends SIGCHLD and ends the wait, which then succeeds.
    if (block_cancellably(self, {.is_over = is_over, .context = &has_news}) == Woken::interrupted) return attempt();
  }
  return true;
}

pid_t wait_for_child(Thread& self, Caller caller, pid_t child, int* status, int options, rusage* usage) {
  pid_t result = 0;
  const bool is_done = await_news_of_child(
      self, caller, options, [=] { return has_child_to_report(child, options); },
      [&] { return (result = RINGSIDE_REAL(wait4)(child, status, options | WNOHANG, usage)) != 0; });
  return is_done ? result : by_errno(EINTR);
}

int wait_for_id(Thread& self, Caller caller, idtype_t kind, id_t id, siginfo_t* details, int options) {
  int result = 0;
  const auto has_news = [=] {
    siginfo_t news{};
    return system_call(SYS_waitid, kind, id, &news, options | WNOHANG | WNOWAIT, nullptr) < 0 || news.si_pid != 0;
  };
  const bool is_done = await_news_of_child(self, caller, options, has_news, [&] {
    const bool had_news = has_news();
    result = RINGSIDE_REAL(waitid)(kind, id, details, options | WNOHANG);
    return had_news;
  });
  return is_done ? result : by_errno(EINTR);
}

/// Other threads may still run while the process exits.
void begin_exit(int status, Caller caller) {
  Thread* const self = scheduled();
  if (self == nullptr) return;
  step(*self, Operation::exit, nullptr, caller);
  // A script only passes on the status of the program that failed.
  if (status == 0 || !has_started_a_thread()) return;
  blame_own_program();
  if (region->orders.tracing.is_on) take_note(Note::Kind::culprit);
  stop_in_debugger();
}

using Main = int (*)(int, char**, char**);
constinit Main programs_main = nullptr;

int run_main(int count, char** arguments, char** environment) {
  const int status = programs_main(count, arguments, environment);
  begin_exit(status, RINGSIDE_CALLER);
  return status;
}

/// Calls `exec(arguments, rest)` for the variadic forms, whose arguments end with a null.
template <typename Exec>
int with_argument_list(const char* first, va_list rest, Exec exec) {
  std::array<char*, 256> arguments{const_cast<char*>(first)};
  for (std::size_t count = 1; arguments[count - 1] != nullptr; ++count) {
    if (count == arguments.size()) return by_errno(E2BIG);
    arguments[count] = va_arg(rest, char*);
  }
  return exec(arguments.data());
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_EXEC(name, Program)                                                                      \
  RINGSIDE_SCHEDULED(int, name, (Program program, char* const* words, char* const* environment) noexcept, \
                     (program, words, environment),                                                       \
                     replace_program(self, caller, environment, [&](char* const* variables) {             \
                       return RINGSIDE_REAL(name)(program, words, variables);                             \
                     }))
#define RINGSIDE_SPAWN(name)                                                                                  \
  RINGSIDE_SCHEDULED(int, name,                                                                               \
                     (pid_t * child, const char* path, const posix_spawn_file_actions_t* actions,             \
                      const posix_spawnattr_t* attributes, char* const* words, char* const* environment),     \
                     (child, path, actions, attributes, words, environment),                                  \
                     spawn_program(self, caller, child, environment, [&](pid_t* id, char* const* variables) { \
                       return RINGSIDE_REAL(name)(id, path, actions, attributes, words, variables);           \
                     }))
#define RINGSIDE_EXEC_LIST(name, ...)                                                                    \
  RINGSIDE_HOOK int name(const char* path, const char* first, ...) noexcept {                            \
    va_list rest;                                                                                        \
    va_start(rest, first);                                                                               \
    const int result = with_argument_list(first, rest, [&](char* const* words) { return __VA_ARGS__; }); \
    va_end(rest);                                                                                        \
    return result;                                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
RINGSIDE_EXEC(execve, const char*)
RINGSIDE_EXEC(execvpe, const char*)
RINGSIDE_EXEC(fexecve, int)
RINGSIDE_HOOK int execv(const char* path, char* const* words) noexcept { return execve(path, words, environ); }
RINGSIDE_HOOK int execvp(const char* path, char* const* words) noexcept { return execvpe(path, words, environ); }
RINGSIDE_EXEC_LIST(execl, execv(path, words))
RINGSIDE_EXEC_LIST(execlp, execvp(path, words))
RINGSIDE_EXEC_LIST(execle, execve(path, words, va_arg(rest, char* const*)))
RINGSIDE_SPAWN(posix_spawn)
RINGSIDE_SPAWN(posix_spawnp)
RINGSIDE_SCHEDULED(FILE*, popen, (const char* command, const char* mode), (command, mode),
                   open_command(self, caller, command, mode))
RINGSIDE_SCHEDULED(int, system, (const char* command), (command), run_command(command))

// The handlers that the runtime has given pthread_atfork do the rest.
RINGSIDE_SCHEDULED(pid_t, fork, () noexcept, (), (step(self, Operation::fork, nullptr, caller), RINGSIDE_REAL(fork)()))
RINGSIDE_HOOK pid_t vfork() noexcept { return fork(); }
RINGSIDE_HOOK pid_t _Fork() noexcept { return fork(); }

RINGSIDE_SCHEDULED(pid_t, wait4, (pid_t child, int* status, int options, rusage* usage) noexcept,
                   (child, status, options, usage), wait_for_child(self, caller, child, status, options, usage))
RINGSIDE_SCHEDULED(int, waitid, (idtype_t kind, id_t id, siginfo_t* details, int options), (kind, id, details, options),
                   wait_for_id(self, caller, kind, id, details, options))
RINGSIDE_HOOK pid_t wait3(int* status, int options, rusage* usage) noexcept { return wait4(-1, status, options, usage); }
RINGSIDE_HOOK pid_t waitpid(pid_t child, int* status, int options) { return wait4(child, status, options, nullptr); }
RINGSIDE_HOOK pid_t wait(int* status) { return wait4(-1, status, 0, nullptr); }
// clang-format on

RINGSIDE_HOOK int clone(int (*entry)(void*), void* stack, int flags, void* argument, ...) noexcept {
  if (Thread* const self = scheduled()) return clone_process(*self, RINGSIDE_CALLER, {entry, argument}, stack, flags);
  return by_errno(ENOSYS);
}

RINGSIDE_HOOK void exit(int status) noexcept {
  begin_exit(status, RINGSIDE_CALLER);
  RINGSIDE_REAL(exit)(status);
  __builtin_unreachable();
}

RINGSIDE_HOOK int __libc_start_main(Main main, int count, char** arguments, void* init, void* fini, void* loader_fini,
                                    void* stack_end) {
  programs_main = main;
  // Registered before the program's own, so it runs after the destructors of its static variables.
  std::atexit([] { begin_exit(0, RINGSIDE_CALLER); });
  const auto start = [=] {
    return RINGSIDE_REAL(__libc_start_main)(run_main, count, arguments, init, fini, loader_fini, stack_end);
  };
  if (fixed_stack_top() == 0) return start();
  own_thread->stack_top = fixed_stack_top();
  run_on_stack(fixed_stack_top(), start);
}
