// How a program joins the run: as the first program, or after an exec.
#include <dlfcn.h>

#include "hunt/runtime/code/modules.hpp"
#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/entry/server.hpp"
#include "hunt/runtime/entry/traps.hpp"
#include "hunt/runtime/linux/addresses.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/first_format.hpp"
#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/processors.hpp"
#include "hunt/runtime/linux/programs.hpp"
#include "hunt/runtime/linux/suppressions.hpp"
#include "hunt/runtime/linux/verdict.hpp"
#include "interpose/own_code.hpp"
#include "interpose/vdso.hpp"

namespace ringside::hunt {
namespace {

// This runs before the C library is initialised, and before any other code of the program.
[[gnu::constructor]] void start_runtime(int /*count*/, char** /*arguments*/, char** environment) {
  find_real_functions();
  Region* const region = find_region(environment);
  if (region == nullptr) return;
  find_functions_of_runtime();
  fix_addresses();
  attach_to(*region);
  keep_sanitizer_options(environment);
  const bool hides_real_clocks = interpose::turn_vdso_into_system_calls();
  const bool has_own_sanitizer = !interpose::is_own_code(address_of(dlsym(RTLD_DEFAULT, "__tsan_init")));
  if (region->server == 0) {
    // Once for all runs.
    code_modules();
    serve_runs(*region);
    current = &task_at(baton->holder);
    become(*current);
    install_handlers(*current, on_signal);
    stay_on_one_cpu();
  } else {
    arrive_after_exec(on_signal);
  }
  current->handle = pthread_self();
  current->stack_top = address_of(__builtin_frame_address(0));
  if (!hides_real_clocks)
    give_up("cannot be kept from the real clocks, since the system forbids writing to /proc/self/mem");
  if (has_own_sanitizer) {
    give_up(
        "has ThreadSanitizer's library linked in, where the hunt cannot take its place; link with -shared-libsan "
        "under clang, and without -static-libtsan under g++");
  }
  if (is_first_format()) find_functions_of_first_format();
  begin_program();
  trap_cycle_counter(true);
  leave(*current);
}

}  // namespace
}  // namespace ringside::hunt
