// The start of main, and exit.
#include <cxxabi.h>

#include <cstdlib>

#include "hunt/runtime/entry/plain_access.hpp"
#include "hunt/runtime/linux/addresses.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/faults.hpp"
#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/processes.hpp"

using namespace ringside::hunt;

namespace {

/// The C library keeps its exit handlers under a lock, so a handler's registration happens before its call.
constinit char exit_handlers = 0;
constinit Task* exiting_task = nullptr;

/// Other threads may still run while the process exits.
void begin_exit(int status, Caller caller) {
  Task* const self = scheduled();
  if (self == nullptr || self->vfork_child) return;
  set_inside(*self, true);
  step(*self, Operation::exit, nullptr, caller);
  exiting_task = self;
  observe_acquire(*self, &exit_handlers);
  // Only a program that has started a thread is blamed.
  // A wrapper script only passes on the status of the one that failed.
  if (status != 0 && status != kSkippedStatus && has_started_a_thread()) {
    blame_own_program();
    take_note_of(*self, Note::Kind::culprit);
    stop_in_debugger();
  }
  leave(*self);
}

using Main = int (*)(int, char**, char**);
constinit Main programs_main = nullptr;

int run_main(int count, char** arguments, char** environment) {
  note_start_of_main();
  const int status = programs_main(count, arguments, environment);
  begin_exit(status, RINGSIDE_CALLER);
  return status;
}

}  // namespace

RINGSIDE_HOOK int __cxa_atexit(void (*handler)(void*), void* argument, void* module) noexcept {
  release(&exit_handlers);
  if (exiting_task != nullptr && observed() != nullptr) observe_acquire(*exiting_task, &exit_handlers);
  return reinterpret_cast<decltype(&abi::__cxa_atexit)>(Real::address<Real::index_of("__cxa_atexit")>())(
      handler, argument, module);
}

RINGSIDE_HOOK void exit(int status) noexcept {
  begin_exit(status, RINGSIDE_CALLER);
  RINGSIDE_REAL(exit)(status);
  __builtin_unreachable();
}

RINGSIDE_HOOK int __libc_start_main(Main main, int count, char** arguments, void* init, void* fini, void* loader_fini,
                                    void* stack_end) {
  programs_main = main;
  // Registered before the program's exit handlers, so it runs after the destructors of the program's static variables.
  abi::__cxa_atexit([](void* /*unused*/) { begin_exit(0, RINGSIDE_CALLER); }, nullptr, nullptr);
  const auto start = [=] {
    return RINGSIDE_REAL(__libc_start_main)(run_main, count, arguments, init, fini, loader_fini, stack_end);
  };
  if (fixed_stack_top() == 0) return start();
  current->stack_top = fixed_stack_top();
  run_on_stack(fixed_stack_top(), start);
}
