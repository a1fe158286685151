#include "hunt/runtime/processes.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <charconv>
#include <string_view>

#include "hunt/runtime/addresses.hpp"
#include "hunt/runtime/census.hpp"
#include "hunt/runtime/debugger.hpp"
#include "hunt/runtime/hooks/hook.hpp"
#include "hunt/runtime/memory/observer.hpp"
#include "hunt/runtime/parking.hpp"
#include "hunt/runtime/processors.hpp"
#include "hunt/runtime/server.hpp"
#include "hunt/runtime/signals.hpp"
#include "hunt/runtime/timers.hpp"
#include "hunt/runtime/verdict.hpp"

namespace ringside::hunt {
namespace {

constexpr std::string_view kPreloadVariable = "LD_PRELOAD";

/// This process's own entries, as it was started with them.
constinit std::array<char*, 2> hunts_variables{};

bool is_entry_for(std::string_view name, std::string_view entry) noexcept {
  return entry.starts_with(name) && entry.size() > name.size() && entry[name.size()] == '=';
}

char* find_entry(char* const* environment, std::string_view name) noexcept {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (is_entry_for(name, *environment)) return *environment;
  }
  return nullptr;
}

Region* attach(std::string_view entry) noexcept {
  int identifier = -1;
  std::from_chars(entry.data() + entry.find('=') + 1, entry.data() + entry.size(), identifier);
  const long address = system_call(SYS_shmat, identifier, nullptr, 0);
  if (address < 0) return nullptr;
  system_call(SYS_madvise, address, sizeof(Region), MADV_DONTDUMP);
  Region* const shared = pointer_to<Region>(static_cast<std::uintptr_t>(address));
  return shared->version == Region::kVersion ? shared : nullptr;
}

/// Takes the slot that the parent reserved, and waits for the baton.
void arrive(const void* stack_top) noexcept {
  Thread& self = run().threads[run().newborn];
  become(self, stack_top);
  block_signals(self);
  __atomic_store_n(&run().processes[self.process].id, self.id, __ATOMIC_RELEASE);  // Pairs with await_child().
  futex_wake(&run().processes[self.process].id);
  park(self);
}

/// exec has ended the other threads of this process.
void arrive_after_exec(Thread& self, const void* stack_top) noexcept {
  become(self, stack_top);
  self.observer = nullptr;
  Process& process = run().processes[self.process];
  process.next_timer = kNever;
  while (Thread* const other =
             find_thread([&](const Thread& thread) { return thread.process == own_process && &thread != &self; }))
    remove_thread(*other);
  process.is_executing = false;
  run().kernel_changed = true;
}

void join_the_run(const void* stack_top) noexcept {
  const int id = static_cast<int>(system_call(SYS_getpid));
  Thread& running = run().threads[run().running];
  if (region->server == 0) {
    serve_runs();
    become(run().threads[0], stack_top);
    run().processes[0].id = own_thread->id;
    stay_on_one_cpu();
  } else if (run().processes[running.process].id == id) {
    arrive_after_exec(running, stack_top);
  } else if (run().newborn != 0) {
    arrive(stack_top);
  } else {
    give_up("belongs to a process that was started in a way that the hunt does not see");
  }
}

void refuse_a_linked_sanitizer() noexcept {
  if (is_in_runtime(address_of(dlsym(RTLD_DEFAULT, "__tsan_init")))) return;
  give_up(
      "has ThreadSanitizer's library linked in, where the hunt cannot take its place; link with -shared-libsan "
      "under clang, and without -static-libtsan under g++");
}

void prepare_fork() {
  if (Thread* const self = scheduled()) expect_child(*self);
}

void finish_fork() {
  if (Thread* const self = scheduled()) await_child(*self, 0);
}

// This runs before the C library is initialised, and before any other code of the program.
[[gnu::constructor]] void start_runtime(int /*count*/, char** /*arguments*/, char** environment) {
  Real::find_all();
  hunts_variables = {find_entry(environment, kRegionVariable), find_entry(environment, kPreloadVariable)};
  region = hunts_variables[0] == nullptr ? nullptr : attach(hunts_variables[0]);
  if (region == nullptr) return;
  fix_addresses();
  find_thread_id_offset();
  install_handlers();
  set_up_thread_ends();
  // Registered first, so the program's own handlers run outside of these.
  pthread_atfork(prepare_fork, finish_fork, arrive_as_forked_child);
  join_the_run(__builtin_frame_address(0));
  refuse_a_linked_sanitizer();
  watch_own_end();
  begin_program();
  trap_cycle_counter(true);
  leave_scheduler(*own_thread);
}

}  // namespace

void expect_child(Thread& self) noexcept {
  const Inside inside(self);
  Thread& child = reserve_process();
  child.kind = self.kind + 1;
  child.barred_cpus = self.barred_cpus;
  child.observer = self.observer;
  child.stack_top = self.stack_top;
  run().newborn = slot_of(child);
}

void await_child(Thread& self, int child) noexcept {
  const Inside inside(self);
  Thread& newborn = run().threads[run().newborn];
  const int& id = run().processes[newborn.process].id;
  constexpr timespec kMillisecond{0, 1'000'000};
  for (std::uint32_t waited = 0; child >= 0 && __atomic_load_n(&id, __ATOMIC_ACQUIRE) == 0; ++waited) {
    if (waited > region->orders.max_silence_ms || (child != 0 && has_ended(child) && id == 0))
      give_up(kNotLoadedReason);
    run().heartbeat.fetch_add(1, std::memory_order_relaxed);
    futex_wait(&id, 0, &kMillisecond);
  }
  run().newborn = 0;
  if (child >= 0) return admit(newborn);
  remove_thread(newborn);
}

void arrive_as_forked_child() {
  if (own_thread == nullptr || run().newborn == 0) return;
  disarm_timers();
  arrive(pointer_to(run().threads[run().newborn].stack_top));
  observe_fork(*own_thread);
  begin_program();
  leave_scheduler(*own_thread);
}

std::size_t room_for(char* const* environment) noexcept {
  std::size_t count = hunts_variables.size() + 1;
  for (; environment != nullptr && *environment != nullptr; ++environment) ++count;
  return count;
}

char* const* with_hunts_variables(char* const* environment, std::span<char*> room) noexcept {
  const char* const preload = find_entry(environment, kPreloadVariable);
  const bool keeps_preload =
      preload != nullptr &&
      std::string_view(preload).find(hunts_variables[1] + kPreloadVariable.size() + 1) != std::string_view::npos;
  char** next = room.data();
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (!is_entry_for(kRegionVariable, *environment) && (keeps_preload || *environment != preload))
      *next++ = *environment;
  }
  *next++ = hunts_variables[0];
  if (!keeps_preload) *next++ = hunts_variables[1];
  *next = nullptr;
  return room.data();
}

}  // namespace ringside::hunt
