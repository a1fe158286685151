#include "hunt/runtime/linux/tasks.hpp"

#include "hunt/runtime/linux/verdict.hpp"
#include "interpose/own_code.hpp"

namespace ringside::hunt {
namespace {

struct ProcessTable {
  std::uint32_t task_slots;  ///< How many slots have ever been used.
  std::uint32_t address_spaces;
  std::uint32_t processes_made;
  std::array<Process, kMaxProcesses> processes;
};

constinit ProcessTable* process_table = nullptr;
constinit std::array<Task, kMaxThreads>* all_tasks = nullptr;

std::span<Task> used_tasks() noexcept { return {all_tasks->data(), process_table->task_slots}; }

}  // namespace

constinit Task* current = nullptr;

void share_tasks(SharedSpace& space) noexcept {
  process_table = space.take<ProcessTable>();
  all_tasks = space.take_uncleared<std::array<Task, kMaxThreads>>();
}

Task& task_at(TaskSlot slot) noexcept { return (*all_tasks)[raw(slot)]; }
TaskSlot slot_of(const Task& task) noexcept { return static_cast<TaskSlot>(&task - all_tasks->data()); }
Process& process_at(ProcessSlot slot) noexcept { return process_table->processes[raw(slot)]; }

Task* task_with_id(int id) noexcept {
  for (Task& task : used_tasks()) {
    if (task.is_used && task.id == id) return &task;
  }
  return nullptr;
}

Task* task_that_loads(int process_id) noexcept {
  for (Task& task : used_tasks()) {
    if (task.is_used && task.exec_stage == ExecStage::loading && process_of(task).id == process_id) return &task;
  }
  return nullptr;
}

const Process* process_with_id(int id) noexcept {
  for (const Process& process : process_table->processes) {
    if (process.is_used && process.id == id) return &process;
  }
  return nullptr;
}

Task& reserve_task(ProcessSlot process) noexcept {
  std::uint32_t slot = 0;
  while (slot < process_table->task_slots && (*all_tasks)[slot].is_used) ++slot;
  if (slot == kMaxThreads) give_up("starts a thread past the limit of 4,096 at one time");
  Task& task = *new (&(*all_tasks)[slot]) Task{};
  task.is_used = true;
  task.process = process;
  process_table->task_slots = std::max(process_table->task_slots, slot + 1);
  return task;
}

Task& reserve_process() noexcept {
  std::uint32_t slot = 0;
  while (slot < kMaxProcesses && process_table->processes[slot].is_used) ++slot;
  if (slot == kMaxProcesses) give_up("starts a process past the limit of 256 at one time");
  process_table->processes[slot] = {.number = ProcessNumber{process_table->processes_made++}, .is_used = true};
  Task& task = reserve_task(ProcessSlot{slot});
  task.address_space = new_address_space();
  return task;
}

AddressSpace new_address_space() noexcept { return AddressSpace{process_table->address_spaces++}; }

void admit(Task& task) noexcept {
  ++process_of(task).threads;
  scheduler->admit(task);
}

void remove_task(Task& task) noexcept {
  Process& process = process_of(task);
  --process.threads;
  process.cpu_time_of_ended_threads += task.cpu_time;
  scheduler->remove(task);
  task.is_used = false;
}

void become(Task& task) noexcept {
  task.id = static_cast<int>(system_call(SYS_gettid));
  process_of(task).id = static_cast<int>(system_call(SYS_getpid));
  const interpose::CodeRange own = interpose::own_code();
  if (system_call(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, own.begin, own.bytes,
                  &task.dispatch_selector) < 0) {
    give_up("cannot have its system calls trapped: the hunt needs syscall user dispatch, from Linux 5.11");
  }
}

SimulatedTime cpu_time_of(const Process& process) noexcept {
  SimulatedTime total = process.cpu_time_of_ended_threads;
  for_each_task([&](const Task& task) { total += &process_of(task) == &process ? task.cpu_time : SimulatedTime{}; });
  return total;
}

}  // namespace ringside::hunt
