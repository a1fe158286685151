#include "hunt/runtime/linux/programs.hpp"

#include <sys/mman.h>

#include <charconv>
#include <string_view>

#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/text.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

constexpr std::string_view kPreloadVariable = "LD_PRELOAD";

/// Copies of this process's environment entries, since a program may overwrite the originals with its process title.
using Entry = std::array<char, 4096>;
constinit Entry region_entry{};
constinit Entry preload_entry{};

bool is_entry_for(std::string_view name, std::string_view entry) noexcept {
  return entry.starts_with(name) && entry.size() > name.size() && entry[name.size()] == '=';
}

std::string_view find_entry(char* const* environment, std::string_view name) noexcept {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (is_entry_for(name, *environment)) return *environment;
  }
  return {};
}

std::string_view value_of(std::string_view entry) noexcept {
  entry.remove_prefix(entry.find('=') + 1);
  return entry;
}

char* join(Entry& joined, std::initializer_list<std::string_view> parts) noexcept {
  std::span<char> room = joined;
  for (const std::string_view part : parts) room = put_text(part, room);
  return joined.data();
}

long attach_region(const Region* where) noexcept {
  const std::string_view text = value_of(region_entry.data());
  int identifier = -1;
  std::from_chars(text.data(), text.data() + text.size(), identifier);
  const long address = system_call(SYS_shmat, identifier, where, 0);
  system_call(SYS_madvise, address, sizeof(Region), MADV_DONTDUMP);
  return address;
}

/// The environment, with the variables that a new program needs to join the run restored. Null if it is too large.
char* const* with_hunts_variables(char* const* environment) noexcept {
  static constinit std::array<char*, 1 << 17> entries{};
  static constinit Entry both_preloads{};
  const std::string_view wanted = find_entry(environment, kPreloadVariable);
  const bool keeps_preload = wanted.find(value_of(preload_entry.data())) != std::string_view::npos;
  std::size_t count = 0;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (count + 3 > entries.size()) return nullptr;
    if (!is_entry_for(kRegionVariable, *environment) && (keeps_preload || *environment != wanted.data()))
      entries[count++] = *environment;
  }
  entries[count++] = region_entry.data();
  if (!keeps_preload)
    entries[count++] = join(both_preloads, {preload_entry.data(), wanted.empty() ? "" : ":", value_of(wanted)});
  entries[count] = nullptr;
  return entries.data();
}

}  // namespace

Region* find_region(char* const* environment) noexcept {
  join(preload_entry, {find_entry(environment, kPreloadVariable)});
  join(region_entry, {find_entry(environment, kRegionVariable)});
  const long address = attach_region(nullptr);
  if (address < 0) return nullptr;
  Region* const region = pointer_to<Region>(address);
  return region->version == Region::kVersion ? region : nullptr;
}

long without_region(const SystemCall& call) noexcept {
  const Region* const region = &scheduler->region;
  // Test first, since a process that has dropped its privileges could not attach the region again.
  const long probe = attach_region(nullptr);
  if (probe < 0) return system_call(call);
  for (const std::uintptr_t address : {static_cast<std::uintptr_t>(probe), address_of(region)})
    system_call(SYS_shmdt, address);
  const long result = system_call(call);
  attach_region(region);
  return result;
}

void arrive_after_exec(interpose::SignalHandler handler) noexcept {
  join_run();
  Task* const exec_task = task_that_loads(static_cast<int>(system_call(SYS_getpid)));
  if (exec_task == nullptr) {
    current = &task_at(baton->holder);
    give_up("has had a process outside the hunt start a program with the hunt's environment");
  }
  Task& self = *(current = exec_task);
  const bool has_baton = baton->holder == slot_of(self);
  become(self);
  install_handlers(self, handler);
  if (!has_baton) {
    self.exec_stage = ExecStage::arrived;
    interpose::futex_wake(&self.exec_stage);
    park(self);
  }
  // exec has ended the other threads of this process.
  while (Task* const other =
             find_task([&](const Task& task) { return task.process == self.process && &task != &self; }))
    remove_task(*other);
  remove_timers_of(self.process, true);
  self.address_space = new_address_space();
  self.observer = nullptr;
  self.cleared_at_exit = nullptr;
  self.announced_call = self.system_call_number = std::nullopt;
  self.retries_at_step.reset();
  self.exec_stage = ExecStage::none;
  scheduler->poll_soon();
}

long replace_program(Call& call) {
  const int position = call.number == SYS_execve ? 2 : 3;
  char* const* const wanted = call.pointer<char* const>(position);
  if (wanted != nullptr && !can_read(wanted)) return -EFAULT;
  char* const* const environment = with_hunts_variables(wanted);
  if (environment == nullptr) return -E2BIG;
  Task& exec_task = current->vfork_child ? task_at(*current->vfork_child) : *current;
  interpose::change_signal_mask(SIG_SETMASK, interpose::mask_in(*call.context));
  // The dynamic loader reads the cycle counter before any signal handler is installed.
  trap_cycle_counter(false);
  exec_task.exec_stage = ExecStage::loading;
  const long error = system_call(call.with(position, static_cast<const void*>(environment)));
  exec_task.exec_stage = ExecStage::none;
  trap_cycle_counter(true);
  current->retries_at_step = current->steps;
  return error;
}

}  // namespace ringside::hunt
