#include "hunt/runtime/linux/breakpoints.hpp"

#include <sys/uio.h>

#include <utility>

#include "hunt/runtime/linux/freed_blocks.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "hunt/runtime/linux/timers.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uint32_t kStepsAfterAStart = 16;
constexpr std::uint32_t kStepsAfterASwitch = 4;
constexpr std::uint64_t kStepsBetweenRenewals = 16'384;
/// Enough for the clock to be fast-forwarded to a sleeping thread that would stop the loop.
constexpr std::uint32_t kFreePolls = 50'000;
constexpr std::uint32_t kRereadsInASpin = 8;
constexpr std::uint32_t kMostRereads = 1024;

struct Breakpoints {
  std::array<Patch*, kMaxBreakpoints> patches;  ///< Each is null until its module is loaded.
  bool are_placed;
  bool always_trap;  ///< Under a debugger, breakpoints trap even when they are not armed.
  std::uint64_t next_renewal;
  std::uint32_t free_polls;
};

constinit Breakpoints breakpoints{};

void place_breakpoints() noexcept {
  if (std::exchange(breakpoints.are_placed, true) && !has_new_code()) return;
  const std::span<CodeModule> modules = code_modules();
  const std::span<const Breakpoint> wanted = scheduler->region.breakpoints.all();
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const auto module = std::ranges::find(modules, wanted[index].build, &CodeModule::build);
    if (module == modules.end() || (breakpoints.patches[index] != nullptr && !breakpoints.patches[index]->is_gone))
      continue;
    const std::uintptr_t address = module->load_address + wanted[index].offset;
    if (!module->text.has(address) || !module->make_writable()) continue;
    Patch* patch = patch_at(address);
    const std::span code(pointer_to<const std::uint8_t>(address), module->text.end - address);
    if (const std::optional<MemoryInstruction> instruction =
            patch == nullptr ? decode_memory_instruction(address, code) : std::nullopt)
      patch = add_patch(*instruction);
    if (patch == nullptr) continue;
    patch->breakpoint = static_cast<std::uint16_t>(index);
    patch->steps_left = scheduler->conditions().steps_at_a_breakpoint;
    patch->always_traps = breakpoints.always_trap;
    patch->apply();
    breakpoints.patches[index] = patch;
    start_tracking_freed_blocks();
    scheduler->outcome.has_set_breakpoints = true;
  }
}

const Breakpoint& orders_for(const Patch& patch) noexcept {
  return scheduler->region.breakpoints.items[*patch.breakpoint];
}

void arm_breakpoints(std::uint32_t steps, bool only_polls = false) noexcept {
  if (scheduler->region.breakpoints.size == 0) return;
  place_breakpoints();
  for (Patch* const patch : std::span(breakpoints.patches).first(scheduler->region.breakpoints.size)) {
    if (patch == nullptr || (only_polls && !orders_for(*patch).polls)) continue;
    patch->is_armed = true;
    patch->steps_left = std::max(patch->steps_left, steps);
    patch->apply();
  }
}

void disarm(Patch& patch) noexcept {
  patch.is_armed = false;
  patch.apply();
}

bool can_anything_else_happen() noexcept {
  return scheduler->roster.runnable > 1 || scheduler->has_deadlines() || has_cpu_timers();
}

enum class Loop : std::uint8_t {
  none,
  may_poll,  ///< The loop keeps reading the same value, but may be doing other work meanwhile.
  spins,     ///< Nothing at all has changed since the last iteration.
};

Loop loop_at(Task& self, Patch& patch, const MemoryInstruction& instruction, const ucontext_t& context) noexcept {
  const std::uintptr_t operand = instruction.operand_in(context);
  const std::optional<std::uint64_t> value = value_at(operand, instruction.size);
  LatestAccess& latest = self.latest_access;
  const bool has_done_nothing_else =
      (self.steps == latest.step || self.operation == Operation::yield || self.operation == Operation::clock) &&
      (!latest.may_write || value_at(latest.operand, latest.size) == latest.value);
  const bool finds_the_same =
      std::exchange(patch.operand, operand) == operand && std::exchange(patch.value, value.value_or(0)) == value;
  latest = {operand, value.value_or(0), latest.step, instruction.size, instruction.writes};
  const bool changes_memory = value && instruction.will_change(*value, context);
  // A loop may store the same value in each iteration, as unoptimised code does, but it is not waiting at that store.
  if (!changes_memory && has_done_nothing_else && finds_the_same && !instruction.reads) return Loop::none;
  if (changes_memory || !has_done_nothing_else || !finds_the_same) {
    self.rereads = 0;
    self.last_progress = self.steps;
    if (!changes_memory) self.rereads_in_a_spin = kRereadsInASpin;
    return Loop::none;
  }
  ++self.rereads;
  // A function that is called twice may be in the same state both times. It spins only if nothing happened in between.
  const std::uint64_t state = scramble(hash_of_machine_state(context), self.last_progress);
  return std::exchange(patch.machine_state, state) == state && self.rereads >= 4 ? Loop::spins : Loop::may_poll;
}

/// Another core may write between the read and the write of an instruction that is not locked, and that write is lost.
void step_between_read_and_write(Task& self, const MemoryInstruction& instruction, std::uintptr_t operand,
                                 Caller caller) {
  const std::optional<std::uint64_t> read = value_at(operand, instruction.size);
  // No signal handler can run in the middle of an instruction.
  scheduler->step(self, Operation::write, operand, caller);
  const std::optional<std::uint64_t> now = value_at(operand, instruction.size);
  if (!read || !now || *read == *now) return;
  for (std::size_t byte = 0; byte < instruction.size; ++byte)
    pointer_to<std::uint8_t>(operand)[byte] = static_cast<std::uint8_t>(*read >> 8 * byte);
}

void step_at(Task& self, Patch& patch, const MemoryInstruction& instruction, const ucontext_t& context, Caller caller) {
  if (scheduler->roster.size() == 1 && !can_anything_else_happen()) return disarm(patch);
  const std::uintptr_t operand = instruction.operand_in(context);
  const Loop loop = can_anything_else_happen() ? loop_at(self, patch, instruction, context) : Loop::none;
  // A locked instruction that changes nothing is a failed attempt to acquire a lock.
  const bool is_free_poll =
      loop == Loop::may_poll && breakpoints.free_polls != 0 && (orders_for(patch).polls || instruction.is_locked);
  if (is_free_poll) --breakpoints.free_polls, scheduler->note_poll();
  if (loop == Loop::spins) patch.steps_left = std::max(patch.steps_left, 2 * kRereadsInASpin);
  const bool is_last = !is_free_poll && loop != Loop::spins && --patch.steps_left == 0;
  if (is_last) disarm(patch);
  // The loop may only seem to poll, so it runs twice as long before each further yield.
  const bool has_polled_enough = loop == Loop::may_poll && self.rereads >= self.rereads_in_a_spin;
  if (has_polled_enough) self.rereads = 0, self.rereads_in_a_spin = std::min(2 * self.rereads_in_a_spin, kMostRereads);

  // These steps are not limited in number, so they count as extra effort, and an endless loop reaches max_steps sooner.
  if (is_free_poll || loop == Loop::spins) scheduler->outcome.effort += kSwitchEffort;
  self.breakpoint = patch.breakpoint;
  if (loop == Loop::spins && scheduler->roster.runnable == 1) scheduler->let_time_pass_in_a_spin(self);
  const Operation operation = instruction.is_locked ? Operation::update
                              : instruction.reads   ? Operation::read
                                                    : Operation::write;
  // After the breakpoint's last step the thread may spin here with no trap, so other threads run first.
  scheduler->step(self, operation, operand, caller,
                  loop == Loop::spins || has_polled_enough || (is_last && self.rereads >= 2 && loop == Loop::may_poll));
  self.breakpoint.reset();
  run_deferred_handlers(self);
  if (operation == Operation::read && instruction.writes && instruction.size <= sizeof(std::uint64_t)) {
    self.breakpoint = patch.breakpoint;
    step_between_read_and_write(self, instruction, operand, caller);
    self.breakpoint.reset();
  }
  self.latest_access.step = self.steps;
  if (instruction.writes && tracks_freed_blocks) check_write(self, operand, instruction.address);
}

}  // namespace

void set_permanent_breakpoints() noexcept {
  breakpoints.always_trap = true;
  place_breakpoints();
  for (Patch& patch : all_patches()) patch.always_traps = true, patch.apply();
}

void watch_instructions() noexcept {
  breakpoints.free_polls = kFreePolls;
  arm_breakpoints(kStepsAfterAStart);
  survey_if_planned();
}

void watch_instructions_now_and_then() noexcept {
  const bool is_due = scheduler->outcome.steps >= breakpoints.next_renewal;
  if (is_due) breakpoints.next_renewal = scheduler->outcome.steps + kStepsBetweenRenewals;
  if (scheduler->roster.size() == 1) return;
  if (is_due || has_new_code()) arm_breakpoints(kStepsAfterAStart);
  survey_if_planned();
}

void before_context_switch(const Task& running) noexcept {
  // A thread that is preempted at a breakpoint may hold a lock, which the next thread would spin on.
  arm_breakpoints(kStepsAfterASwitch, !running.breakpoint);
  renew_probes();
}

void release_code(std::uintptr_t address, std::size_t size, bool is_unmapped) noexcept {
  while (CodeModule* const module = first_code_module_in({address, address + size}, is_unmapped)) {
    forget_probes_in(module->text);
    remove_patches_in(*module);
    if (is_unmapped) forget_module(*module);
  }
}

void pass_patch(Patch& patch, ucontext_t& context, Caller caller) {
  Task& self = *current;
  const bool was_inside = is_inside(self);
  set_inside(self, true);
  const MemoryInstruction instruction = patch.instruction();
  if (!was_inside && !self.vfork_child && patch.is_armed) step_at(self, patch, instruction, context, caller);
  sample_hit(self, patch, instruction, instruction.operand_in(context), was_inside);
  run_displaced(instruction, raw(slot_of(self)), context);
  if (!was_inside) leave_trap(self);
}

bool has_free_polls() noexcept { return breakpoints.free_polls != 0; }

std::uint64_t hash_of_machine_state(const ucontext_t& context) noexcept {
  constexpr std::uintptr_t kRedZone = 128;
  static constinit std::array<std::uint64_t, 256> stack{};
  const iovec to{stack.data(), sizeof stack};
  const iovec from{pointer_to(context.uc_mcontext.gregs[REG_RSP] - kRedZone), sizeof stack};
  const long bytes = system_call(SYS_process_vm_readv, current->id, &to, 1, &from, 1, 0);
  std::uint64_t hash = 0;
  for (long word = 0; word < bytes / 8; ++word) hash = (hash ^ hash >> 29 ^ stack[word]) * kGoldenRatio;
  for (int index = REG_R8; index <= REG_RIP; ++index) hash = scramble(hash, context.uc_mcontext.gregs[index]);
  for (const _libc_xmmreg& vector : context.uc_mcontext.fpregs->_xmm) {
    for (const std::uint32_t word : vector.element) hash = (hash ^ hash >> 29 ^ word) * kGoldenRatio;
  }
  return hash;
}

}  // namespace ringside::hunt
