#include "hunt/runtime/linux/children.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/timers.hpp"

namespace ringside::hunt {
namespace {

struct EndedProcess {
  int id;
  SimulatedTime cpu_time;  ///< Includes its children's CPU time.
};

/// The most recently ended processes, kept until their parents have waited for them.
struct EndedProcesses {
  std::uint32_t count;
  std::array<EndedProcess, kMaxProcesses> latest;
};

constinit EndedProcesses* ended = nullptr;

/// Converts the call to a waitid that neither blocks nor reaps the child.
SystemCall as_peek(const Call& call, siginfo_t& child_info) noexcept {
  constexpr int kPeekOnly = WNOHANG | WNOWAIT;
  if (call.number == SYS_waitid)
    return call_of(SYS_waitid, call.words[0], call.words[1], &child_info, call.integer(3) | kPeekOnly);
  const int child = call.integer(0);
  const idtype_t kind = child > 0 ? P_PID : child == -1 ? P_ALL : P_PGID;
  return call_of(SYS_waitid, kind, child < 0 ? -static_cast<long>(child) : child, &child_info,
                 call.integer(2) | WEXITED | kPeekOnly);
}

void add_usage(int child, bool is_reaped, rusage* usage) noexcept {
  const auto found = std::ranges::find(ended->latest, child, &EndedProcess::id);
  if (found == ended->latest.end()) return;
  if (usage != nullptr) usage->ru_utime = to_timeval(found->cpu_time), usage->ru_stime = {};
  if (is_reaped) process_of(*current).cpu_time_of_children += std::exchange(*found, {}).cpu_time;
}

}  // namespace

void share_children(SharedSpace& space) noexcept { ended = space.take<EndedProcesses>(); }

void end_process(ProcessSlot slot) noexcept {
  Process& process = process_at(slot);
  ended->latest[ended->count++ % ended->latest.size()] = {
      process.id, kCpuTimeAtStart + process.cpu_time_of_ended_threads + process.cpu_time_of_children};
  process.is_used = false;
  remove_timers_of(slot, false);
  expect_signal();
}

long wait_for_child(Call& call) {
  const int position = call.number == SYS_waitid ? 3 : 2;
  const int options = call.integer(position);
  const bool may_wait = (options & WNOHANG) == 0;
  call.step(Operation::wait_child, 0, !may_wait && current->operation == Operation::wait_child);
  siginfo_t child_info{};
  auto has_changed_state = [&] { return system_call(as_peek(call, child_info)) < 0 || child_info.si_pid != 0; };
  Wait wait = Call::until(has_changed_state);
  wait.needs_a_signal = true;
  while (!has_changed_state() && may_wait) {
    if (const long error = call.wait(wait, OnSignal::may_restart)) return error;
  }
  const long result = system_call(call.with(position, options | WNOHANG));
  if (result >= 0 && child_info.si_pid != 0)
    add_usage(child_info.si_pid, (options & WNOWAIT) == 0, call.pointer<rusage>(position + 1));
  return result;
}

}  // namespace ringside::hunt
