#include "hunt/runtime/linux/processes.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <tuple>

#include "hunt/runtime/linux/breakpoints.hpp"
#include "hunt/runtime/linux/children.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/descriptors.hpp"
#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/lock_cycles.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "hunt/runtime/linux/verdict.hpp"
#include "interpose/cloning.hpp"

namespace ringside::hunt {
namespace {

using interpose::change_signal_mask;
using interpose::CloneCall;
using interpose::mask_in;

constinit bool has_threads = false;

void* map_pages(std::size_t bytes) noexcept {
  const long address =
      system_call(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address < 0) give_up("starts a process with no memory left for the hunt's own use");
  return pointer_to(address);
}

Task& reserve_child(const Task& parent, const CloneCall& clone) noexcept {
  Task& child = clone.has(CLONE_THREAD) ? reserve_task(parent.process) : reserve_process();
  if (clone.has(CLONE_VM)) child.address_space = parent.address_space;
  child.kind = clone.has(CLONE_THREAD) ? parent.kind_of_next_thread : parent.kind + 1;
  child.stack_top = clone.stack != 0 ? clone.stack : parent.stack_top;
  child.handle = clone.has(CLONE_SETTLS) ? clone.thread_pointer : parent.handle;
  child.cleared_at_exit = clone.has(CLONE_CHILD_CLEARTID) ? clone.child_id : nullptr;
  child.actions = parent.actions;
  child.hidden_mask = parent.hidden_mask;
  child.excluded_cpus = parent.excluded_cpus;
  child.has_own_policy = parent.has_own_policy;
  return child;
}

/// The child starts with all signals blocked. `context` is the program's context, in which the child will resume.
void await_first_turn(Task& child, ucontext_t& context) noexcept {
  become(child);
  change_signal_mask(SIG_SETMASK, mask_in(context));
  park(child);
}

/// A child with its own copy of the memory returns from this function, as its parent does.
long fork_process(Call& call, const CloneCall& clone, Task& child) noexcept {
  child.observer = current->observer;
  const bool is_among_threads = process_of(*current).threads > 1;
  const long id = system_call(clone.on_the_same_stack());
  if (id != 0) return id;
  current = &child;
  await_first_turn(child, *call.context);
  observe_fork(child);
  begin_program();
  watch_instructions();
  if (is_among_threads) probe_c_library(true);
  if (clone.stack != 0) call.context->uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(clone.stack);
  return 0;
}

/// A child that shares the memory enters the program through a copy of the trap's signal frame, on its own stack.
long start_thread(Call& call, const CloneCall& clone, Task& child) noexcept {
  if (clone.stack == 0) give_up("starts a thread on its own stack");
  if (!clone.has(CLONE_SIGHAND)) child.actions = new (map_pages(sizeof(SignalActions))) SignalActions(*child.actions);
  const long id = interpose::clone_from_frame(clone, *call.context, &child, [](void* task, ucontext_t& frame) {
    await_first_turn(*static_cast<Task*>(task), frame);
    leave_trap(*current);
  });
  if (id > 0) observe_spawn(*current, child);
  current->newest_thread = child.handle;
  has_threads |= id > 0;
  return id;
}

/// Waits until the new program has loaded the runtime and parked, or the child has ended. Returns whether it is alive.
bool await_vfork_child(const Task& child, int id) noexcept {
  constexpr timespec kMillisecond{0, 1'000'000};
  siginfo_t ending{};
  if (child.exec_stage == ExecStage::none) {
    system_call(SYS_waitid, P_PID, id, &ending, WEXITED | WNOWAIT | __WALL, nullptr);
    return false;
  }
  for (std::uint32_t waited = 0; child.exec_stage == ExecStage::loading; ++waited) {
    const long error = system_call(SYS_waitid, P_PID, id, &ending, WEXITED | WNOHANG | WNOWAIT | __WALL, nullptr);
    if (waited > scheduler->region.orders.max_silence_ms ||
        (error == 0 ? ending.si_pid != 0 : system_call(SYS_kill, id, 0) == -ESRCH))
      give_up(kNotLoadedReason);
    show_progress();
    interpose::futex_wait(&child.exec_stage, raw(ExecStage::loading), &kMillisecond);
  }
  return true;
}

/// The kernel suspends the parent until the child calls execve or exits. Until then the child uses its parent's Task,
/// and runs on its parent's turn. The scheduler sees it as a separate thread only once its new program starts.
long vfork_process(Call& call, const CloneCall& clone, Task& child) noexcept {
  Task& self = *current;
  const auto own = std::tuple(self.process, self.id, self.actions, self.hidden_mask, self.announced_call,
                              self.vfork_child, self.deferred_signals.load(), self.excluded_cpus);
  const std::size_t bytes = sizeof(SignalActions) + interpose::stack_to_keep(*call.context);
  SignalActions* const actions = new (map_pages(bytes)) SignalActions(*self.actions);
  self.vfork_child = slot_of(child);
  const long id = interpose::clone_keeping_stack(clone, *call.context, actions + 1);
  if (id == 0) {
    self.process = child.process;
    self.actions = actions;
    become(self);
    if (clone.stack != 0) call.context->uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(clone.stack);
    return 0;
  }
  set_inside(self, true);
  if (baton->holder != slot_of(self)) give_up("has lost the child of a vfork before that could start a program");
  child.hidden_mask = self.hidden_mask;
  child.excluded_cpus = self.excluded_cpus;
  std::tie(self.process, self.id, self.actions, self.hidden_mask, self.announced_call, self.vfork_child,
           self.deferred_signals, self.excluded_cpus) = own;
  show_progress();
  system_call(SYS_munmap, actions, bytes);
  forget_descriptors();
  scheduler->poll_soon();
  if (id > 0 && !await_vfork_child(child, static_cast<int>(id))) child.is_used = false;
  return id;
}

}  // namespace

bool has_started_a_thread() noexcept { return has_threads; }

long clone_task(Call& call) {
  // Format 1 treated vfork as fork.
  const CloneCall clone(call.number == SYS_vfork && is_first_format() ? call_of(SYS_fork) : call);
  if (clone.has(CLONE_NEWPID)) give_up("starts a process in a new namespace of process ids");
  {
    const interpose::UnwindableClone for_the_report(clone, *call.context);
    call.step(clone.has(CLONE_THREAD) ? Operation::spawn : Operation::fork);
  }
  if (scheduler->inject(*current, Fault::Kind::no_thread) != 0) return -EAGAIN;
  Task& child = reserve_child(*current, clone);
  const SignalBits mask = change_signal_mask(SIG_SETMASK, interpose::kAllSignals);
  const long id = (clone.has(CLONE_VFORK) ? vfork_process
                   : clone.has(CLONE_VM)  ? start_thread
                                          : fork_process)(call, clone, child);
  if (id == 0) return 0;
  if (id > 0 && child.is_used) {
    child.id = static_cast<int>(id);
    child.exec_stage = ExecStage::none;
    if (!clone.has(CLONE_THREAD)) process_of(child).id = child.id;
    admit(child);
    watch_instructions();
    if (sharing::is_tracked)
      sharing::release(*current, address_of(&child)), sharing::acquire(child, address_of(&child));
  } else {
    child.is_used = false;
    if (!clone.has(CLONE_THREAD)) end_process(child.process);
  }
  change_signal_mask(SIG_SETMASK, mask);
  if (clone.has(CLONE_THREAD)) call.proceed();
  return id;
}

long exit_thread(Call& call) {
  Task& self = *current;
  if (self.vfork_child) return call.pass();
  change_signal_mask(SIG_SETMASK, interpose::kAllSignals);
  observe_end(self, pointer_to(self.handle));
  for_each_task([&](Task& task) {
    if (task.is_blocked && task.process == self.process && task.awaited_thread == self.handle)
      scheduler->end_wait(task, Woken::notified);
  });
  if (self.cleared_at_exit != nullptr) scheduler->wake(self, {self.cleared_at_exit});
  // The kernel keeps a process's first thread until all its threads have ended,
  // so only the watchdog can tell when the first thread has exited.
  self.is_exiting = self.id == process_of(self).id || process_of(self).threads == 1;
  if (self.is_exiting) return exit_process(call);
  const int id = self.id;
  if (self.cleared_at_exit != nullptr) copy_out(self.cleared_at_exit, 0);
  system_call(SYS_set_tid_address, &baton->exiting_thread);
  remove_task(self);
  renew_probes();
  Task& next = static_cast<Task&>(scheduler->pick_successor(Ending::ends));
  baton->exiting_thread = id;
  hand_over(next);
  return call.pass();
}

long exit_process(Call& call) {
  const auto is_reporting = [](const Task& task) {
    return task.reports_an_error && &task != current && task.process == current->process;
  };
  // Let a thread finish its AddressSanitizer report. It may be waiting for the symbolizer.
  if (call.number == SYS_exit_group && find_task(is_reporting) != nullptr)
    call.wait({.deadline = scheduler->now() + std::chrono::seconds(10)}, OnSignal::restarts);
  if (call.number == SYS_exit_group && call.integer(0) == 0) judge_cycle(true);
  if (!current->vfork_child && (raw(current->process) != 0 || current->is_exiting)) alert_server();
  return call.pass();
}

long control_process(Call& call) {
  const int option = call.integer(0);
  if (option == PR_SET_SYSCALL_USER_DISPATCH) give_up("traps its own system calls, as the hunt does");
  return call.pass();
}

long unshare_resources(Call& call) {
  const int flags = call.integer(call.number == SYS_unshare ? 0 : 1);
  const long result = call.pass();
  if (result == 0 && (flags & CLONE_NEWPID) != 0) give_up("enters a new namespace of process ids");
  return result;
}

}  // namespace ringside::hunt
