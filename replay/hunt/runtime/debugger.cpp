#include "hunt/runtime/debugger.hpp"

#include <sys/prctl.h>

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {
namespace {

constinit ProgramNumber own_program{};

bool is_debugged() noexcept { return region->orders.debugged == own_program; }

}  // namespace

void begin_program() noexcept {
  own_program = ProgramNumber{run().programs++};
  if (!is_debugged()) return;
  system_call(SYS_prctl, PR_SET_PTRACER, region->controller);
  region->debugged_process = run().processes[own_process].id;
  while (!region->has_debugger) sleep_really(std::chrono::milliseconds(1));
}

void blame_own_program() noexcept { outcome().failed_program = own_program; }

void alert_debugger() noexcept {
  if (!is_debugged()) return;
  // A debugger sees even an ignored signal, and the run goes on if the debugger has left.
  const std::array<std::uintptr_t, 4> ignore{reinterpret_cast<std::uintptr_t>(SIG_IGN)};
  system_call(SYS_rt_sigaction, SIGTRAP, &ignore, nullptr, sizeof(SignalBits));
  system_call(SYS_tkill, system_call(SYS_gettid), SIGTRAP);
}

void stop_in_debugger() noexcept {
  alert_debugger();
  if (is_debugged()) change_signal_mask(SIG_UNBLOCK, bit_of(SIGTRAP));
}

}  // namespace ringside::hunt
