#include "hunt/runtime/entry/traps.hpp"

#include "hunt/runtime/entry/stall.hpp"
#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/breakpoints.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "hunt/runtime/linux/table.hpp"
#include "interpose/vdso.hpp"

namespace ringside::hunt {
namespace {

void answer_system_call(ucontext_t& context) {
  set_inside(*current, true);
  interpose::return_if_in_vdso(context);
  const TrapFrame frame(context);
  context.uc_mcontext.gregs[REG_RAX] = carry_out(interpose::call_in(context), frame.caller(), &context);
  leave_trap(*current);
}

/// Emulates the faulting instruction if it is rdtsc or rdtscp, and returns whether it was.
bool answers_cycle_counter(const siginfo_t& details, ucontext_t& context) noexcept {
  if (details.si_code != SI_KERNEL) return false;
  greg_t* const registers = context.uc_mcontext.gregs;
  const unsigned char* const bytes = pointer_to<const unsigned char>(registers[REG_RIP]);
  const bool is_plain = bytes[0] == 0x0F && bytes[1] == 0x31;
  const bool is_rdtscp = bytes[0] == 0x0F && bytes[1] == 0x01 && bytes[2] == 0xF9;
  if (!is_plain && !is_rdtscp) return false;
  if (Task* const self = scheduled()) {
    set_inside(*self, true);
    scheduler->outcome.reads_cycle_counter = true;
    scheduler->outcome.effort += kSwitchEffort;
    scheduler->read_clock(*self, TrapFrame(context).caller());
    leave_trap(*self);
  }
  const std::uint64_t cycles = static_cast<std::uint64_t>(scheduler->now().count()) + (std::uint64_t{1} << 40);
  registers[REG_RAX] = static_cast<std::uint32_t>(cycles);
  registers[REG_RDX] = static_cast<greg_t>(cycles >> 32);
  if (!is_plain) registers[REG_RCX] = 0;
  registers[REG_RIP] += is_plain ? 2 : 3;
  return true;
}

/// Returns whether a breakpoint or a survey caused the fault.
bool answers_patched_code(const siginfo_t& details, ucontext_t& context) {
  constexpr greg_t kInstructionFetch = 1 << 4;
  constexpr std::uint32_t kRestartSignature = 0x5305'3053;
  const std::uintptr_t code = context.uc_mcontext.gregs[REG_RIP];
  if (Patch* const patch = details.si_code == SI_KERNEL && !is_displaced(context) ? patch_at(code) : nullptr)
    return pass_patch(*patch, context, TrapFrame(context).caller()), true;
  const bool is_a_fetch =
      details.si_code == SEGV_ACCERR && (context.uc_mcontext.gregs[REG_ERR] & kInstructionFetch) != 0;
  // The kernel has aborted a restartable sequence (rseq).
  // The sequence could never get past a probe, so the survey ends.
  const bool has_restarted = details.si_code == SI_KERNEL && sharing::is_tracked && code_module_at(code) != nullptr &&
                             value_at(code - 4, 4) == kRestartSignature;
  if (!is_a_fetch && !has_restarted) return false;
  const bool was_inside = is_inside(*current);
  set_inside(*current, true);
  if (has_restarted) end_survey();
  const bool is_ours = has_restarted || probe_page(address_of(details.si_addr));
  if (!was_inside) leave_trap(*current);
  return is_ours;
}

}  // namespace

void on_signal(int signal, siginfo_t* details, void* context) {
  ucontext_t& frame = *static_cast<ucontext_t*>(context);
  if (signal == SIGSYS && details->si_code == interpose::kUserDispatchCode) return answer_system_call(frame);
  if (signal == kWatchdogSignal && details->si_code == SI_TKILL && details->si_pid == scheduler->region.server)
    return examine_stall(frame);
  if (signal == SIGSEGV && (answers_patched_code(*details, frame) || answers_cycle_counter(*details, frame))) return;
  if (is_displaced(frame)) undo_displacement(frame);
  deliver_signal(signal, *details, frame);
}

}  // namespace ringside::hunt
