#include "hunt/runtime/linux/debugger.hpp"

#include "hunt/runtime/linux/breakpoints.hpp"
#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {
namespace {

constinit std::uint32_t* programs_begun = nullptr;
constinit ProgramNumber own_program{};

bool is_debugged() noexcept { return scheduler->region.orders.debugged == own_program; }

}  // namespace

void share_programs(SharedSpace& space) noexcept { programs_begun = space.take<std::uint32_t>(); }

void begin_program() noexcept {
  own_program = ProgramNumber{(*programs_begun)++};
  if (!is_debugged()) return;
  set_permanent_breakpoints();
  Region& region = scheduler->region;
  system_call(SYS_prctl, PR_SET_PTRACER, region.controller);
  region.debugged_process = process_of(*current).id;
  while (!region.has_debugger) interpose::sleep_really(std::chrono::milliseconds(1));
}

void blame_own_program() noexcept { scheduler->outcome.failed_program = own_program; }

void alert_debugger() noexcept {
  if (!is_debugged()) return;
  // A debugger sees even an ignored signal, and the run goes on if the debugger has left.
  const std::array<std::uintptr_t, 4> ignore{reinterpret_cast<std::uintptr_t>(SIG_IGN)};
  system_call(SYS_rt_sigaction, SIGTRAP, &ignore, nullptr, sizeof(SignalBits));
  system_call(SYS_tkill, system_call(SYS_gettid), SIGTRAP);
}

void stop_in_debugger() noexcept {
  alert_debugger();
  if (is_debugged()) interpose::change_signal_mask(SIG_UNBLOCK, bit_of(SIGTRAP));
}

}  // namespace ringside::hunt
