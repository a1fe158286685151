// The start of main, and exit.
#include <cstdlib>

#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/linux/addresses.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/processes.hpp"

using namespace ringside::hunt;

namespace {

/// Other threads may still run while the process exits.
void begin_exit(int status, Caller caller) {
  Task* const self = scheduled();
  if (self == nullptr || self->vfork_child) return;
  set_inside(*self, true);
  step(*self, Operation::exit, nullptr, caller);
  // A script only passes on the status of the program that failed.
  if (status != 0 && has_started_a_thread()) {
    blame_own_program();
    if (scheduler->region.orders.tracing.is_on) take_note_of(*self, Note::Kind::culprit);
    stop_in_debugger();
  }
  leave(*self);
}

using Main = int (*)(int, char**, char**);
constinit Main programs_main = nullptr;

int run_main(int count, char** arguments, char** environment) {
  const int status = programs_main(count, arguments, environment);
  begin_exit(status, RINGSIDE_CALLER);
  return status;
}

}  // namespace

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
  current->stack_top = fixed_stack_top();
  run_on_stack(fixed_stack_top(), start);
}
