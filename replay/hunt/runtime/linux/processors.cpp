#include "hunt/runtime/linux/processors.hpp"

#include <sched.h>

#include <bit>
#include <charconv>
#include <cstring>

namespace ringside::hunt {
namespace {

CpuBits all_cpus() noexcept { return ~CpuBits{0} >> (kMaxCpus - scheduler->conditions().cpus); }
CpuBits cpus_of(const Task& task) noexcept { return all_cpus() & ~task.excluded_cpus; }

/// Null for a thread outside the run.
Task* task_named_in(const Call& call) noexcept {
  return call.integer(0) == 0 ? current : task_with_id(call.integer(0));
}

}  // namespace

void stay_on_one_cpu() noexcept {
  unsigned cpu = 0;
  system_call(SYS_getcpu, &cpu, nullptr, nullptr);
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  system_call(SYS_sched_setaffinity, 0, sizeof only, &only);
  // Under this policy a woken thread does not preempt the one that is about to park anyway.
  const sched_param no_priority{};
  system_call(SYS_sched_setscheduler, 0, SCHED_BATCH, &no_priority);
}

int apparent_cpu(const Task& self) noexcept {
  CpuBits allowed = cpus_of(self);
  for (std::uint32_t skipped = raw(self.number) % std::popcount(allowed); skipped != 0; --skipped)
    allowed &= allowed - 1;
  return std::countr_zero(allowed);
}

void show_whether_it_runs(std::span<char> text) noexcept {
  int id = 0;
  const std::string_view rest(std::from_chars(text.data(), text.data() + text.size(), id).ptr,
                              text.data() + text.size());
  const std::size_t name_end = rest.rfind(") ");
  const Task* const task = rest.starts_with(" (") && name_end < rest.size() - 2 ? task_with_id(id) : nullptr;
  if (task != nullptr && (task->is_runnable || task->is_blocked))
    text[text.size() - rest.size() + name_end + 2] = task->is_blocked ? 'S' : 'R';
}

long get_affinity(Call& call) {
  const long bytes = call.pass();
  const Task* const task = task_named_in(call);
  if (bytes < 0 || task == nullptr) return bytes;
  std::memset(call.pointer<void>(2), 0, static_cast<std::size_t>(bytes));
  *call.pointer<CpuBits>(2) = cpus_of(*task);
  return bytes;
}

long set_affinity(Call& call) {
  Task* const task = task_named_in(call);
  const std::size_t bytes = std::min<std::size_t>(static_cast<unsigned>(call.words[1]), sizeof(CpuBits));
  if (task == nullptr || bytes == 0 || !interpose::is_readable(call.pointer<void>(2), bytes)) return call.pass();
  CpuBits wanted = 0;
  std::memcpy(&wanted, call.pointer<void>(2), bytes);
  if ((wanted & all_cpus()) == 0) return -EINVAL;
  task->excluded_cpus = ~wanted;
  return 0;
}

long get_cpu(Call& call) {
  const long error = call.pass();
  return error != 0 ? error : copy_out_if_wanted(call.pointer<int>(0), apparent_cpu(*current));
}

long get_policy(Call& call) {
  const long result = call.pass();
  const Task* const task = task_named_in(call);
  if (result < 0 || task == nullptr || task->has_own_policy) return result;
  if (call.number == SYS_sched_getscheduler) return result == SCHED_BATCH ? SCHED_OTHER : result;
  // The policy is the second word of a sched_attr.
  if (std::uint32_t& policy = call.pointer<std::uint32_t>(1)[1]; policy == SCHED_BATCH) policy = SCHED_OTHER;
  return result;
}

long set_policy(Call& call) {
  const long result = call.pass();
  if (Task* const task = result == 0 ? task_named_in(call) : nullptr) task->has_own_policy = true;
  return result;
}

long yield_processor(Call& call) {
  call.step(Operation::yield, 0, true);
  return 0;
}

}  // namespace ringside::hunt
