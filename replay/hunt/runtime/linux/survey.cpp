#include "hunt/runtime/linux/survey.hpp"

#include <utility>

#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/memory/sharing.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uint8_t kHitsInARound = 4;
constexpr std::uint8_t kRounds = 8;
constexpr std::uint8_t kHitsForAPoll = 6;
/// A loop with more loads of unchanging values than this is a computation, and not a spin loop.
constexpr std::uint32_t kMostPollsInALoop = 64;

struct Survey {
  bool is_on;
  bool has_ended;
  bool has_shared_mapping;
  bool has_own_handler;
  std::optional<std::uint64_t> silent_step;  ///< Outcome::steps when look_for_polls() was called.
  bool probes_c_library;
  std::uint32_t probed_function_count;
};

struct Probes {
  List<Patch*, 1 << 16> resting;  ///< Probes that have rounds left.
  List<Patch*, 1 << 12> in_c_library;
  List<Patch*, kMostPollsInALoop + 1> polls;
  /// A hash set of the functions that have been given probes.
  std::array<std::uintptr_t, 1 << 15> probed_functions;
};

constinit Survey survey{};
constinit arena::LazyTable<Probes> probes;

const Plan* plan_of_a_survey() noexcept {
  const std::optional<Plan>& plan = scheduler->region.orders.plan;
  const bool is_due = plan && plan->survey != Plan::Survey::none && scheduler->outcome.steps >= plan->survey_start;
  // A build with ThreadSanitizer needs no survey, since the compiler has instrumented every access.
  return is_due && !is_observing() && !survey.has_ended ? &*plan : nullptr;
}

/// The search for polling loads ends at the next step, since the loop has then ended by itself.
bool looks_for_polls() noexcept { return survey.silent_step == scheduler->outcome.steps; }

bool could_race() noexcept {
  const Plan* const plan = plan_of_a_survey();
  return looks_for_polls() ||
         (plan != nullptr &&
          (process_of(*current).threads > 1 || (survey.has_shared_mapping && scheduler->roster.size() > 1) ||
           (survey.has_own_handler && plan->survey == Plan::Survey::with_handlers)));
}

void set_on(bool is_on) noexcept {
  survey.is_on = is_on;
  sharing::is_tracked |= is_on;
  for (CodeModule& module : code_modules()) {
    const bool is_writable =
        module.kind == CodeModule::Kind::programs && (is_on ? module.make_writable() : module.is_writable);
    if (is_writable) module.set_executable(module.text, !is_on);
    scheduler->outcome.has_unwritable_code |= is_on && !is_writable && module.is_program;
  }
}

bool is_first_look_at(std::uintptr_t function) noexcept {
  if (survey.probed_function_count > probes->probed_functions.size() / 2) return false;
  for (std::uintptr_t hash = function / 16;; ++hash) {
    std::uintptr_t& entry = probes->probed_functions[hash % probes->probed_functions.size()];
    if (entry == function) return false;
    if (entry != 0) continue;
    entry = function;
    ++survey.probed_function_count;
    return true;
  }
}

void set_probes(Patch& patch, std::uint8_t hits) noexcept {
  patch.probes_left = hits;
  patch.apply();
}

void report(const Patch& patch, bool polls) noexcept {
  if (const CodeModule* const module = code_module_at(patch.address)) {
    scheduler->region.findings.breakpoints.push(
        {module->build, static_cast<std::uint32_t>(patch.address - module->load_address), polls});
  }
}

void learn(std::uintptr_t code) noexcept {
  Patch* const patch = patch_at(code);
  if (patch != nullptr && !patch->breakpoint && !looks_for_polls() && !std::exchange(patch->is_learnt, true))
    report(*patch, false);
}

void sample_poll(const Task& self, Patch& patch, const MemoryInstruction& instruction,
                 std::uintptr_t operand) noexcept {
  const std::optional<std::uint64_t> value = instruction.reads ? value_at(operand, instruction.size) : std::nullopt;
  // A loop is not waiting for a value that it wrote itself, unless the write is an attempt to take a lock.
  const bool is_the_same = value == patch.probed_value && operand == patch.probed_operand &&
                           (instruction.is_locked || !sharing::was_last_written_by(self, operand));
  patch.repeats = is_the_same ? patch.repeats + 1 : 0;
  patch.probed_operand = operand;
  patch.probed_value = value.value_or(0);
  if (patch.probes_left == 1 && patch.repeats >= kHitsForAPoll - 2) probes->polls.push(&patch);
}

}  // namespace

std::optional<std::uint64_t> value_at(std::uintptr_t operand, std::size_t size) noexcept {
  std::uint64_t value = 0;
  size = std::min(size, sizeof value);
  if (!interpose::is_readable(pointer_to(operand), size)) return std::nullopt;
  for (std::size_t byte = size; byte-- != 0;)
    value = value << 8 | pointer_to<const volatile std::uint8_t>(operand)[byte];
  return value;
}

void survey_if_planned() noexcept {
  if (could_race() && (!survey.is_on || has_new_code())) set_on(true), renew_probes();
}

void note_shared_mapping() noexcept { survey.has_shared_mapping = true; }

void note_own_handler() noexcept {
  survey.has_own_handler = true;
  survey_if_planned();
}

void renew_probes() noexcept {
  if (!survey.is_on) return;
  for (Patch* const patch : probes->resting.all()) set_probes(*patch, kHitsInARound);
  probes->resting.size = 0;
}

void end_survey() noexcept {
  survey.has_ended = true;
  if (survey.is_on) set_on(false);
  if (!sharing::is_tracked && !survey.probes_c_library) return;
  for (Patch& patch : all_patches()) set_probes(patch, 0);
}

void forget_probes_in(CodeSpan code) noexcept {
  constexpr std::uintptr_t kRemoved = 1;
  if (survey.probed_function_count == 0) return;
  std::ranges::replace_if(
      probes->probed_functions, [&](std::uintptr_t function) { return code.has(function); }, kRemoved);
}

bool probe_page(std::uintptr_t address) noexcept {
  const CodeModule* const module = survey.is_on ? code_module_at(address) : nullptr;
  if (module == nullptr || module->kind != CodeModule::Kind::programs || !module->is_writable) return false;
  if (!could_race()) return set_on(false), true;
  const std::uintptr_t page = address / interpose::kPageBytes * interpose::kPageBytes;
  for (std::uint32_t number = module->first_function_near(page); number < module->function_count(); ++number) {
    const CodeSpan function = module->function(number);
    if (function.begin >= page + interpose::kPageBytes) break;
    if (function.end <= page || !is_first_look_at(function.begin)) continue;
    for_each_memory_instruction(function, [](const MemoryInstruction& instruction) {
      if (Patch* const patch = add_patch(instruction))
        set_probes(*patch, looks_for_polls() ? kHitsForAPoll : kHitsInARound);
    });
  }
  module->set_executable({page, page + interpose::kPageBytes}, true);
  return true;
}

void sample_hit(Task& self, Patch& patch, const MemoryInstruction& instruction, std::uintptr_t operand,
                bool is_for_runtime) noexcept {
  if (!sharing::is_tracked && patch.probes_left == 0) return;
  if (survey.probes_c_library && code_module_at(patch.address)->kind == CodeModule::Kind::c_library) {
    if (patch.probes_left != 0 && !is_for_runtime) learn(patch.address);
    set_probes(patch, 0);
    return;
  }
  const bool is_wanted = survey.is_on && !is_for_runtime && could_race();
  if (is_wanted) {
    if (patch.rounds_of_probes == 0 && patch.probes_left == kHitsInARound &&
        scheduler->region.orders.tracing.purpose == Tracing::Purpose::sites)
      scheduler->region.findings.visited_code.push(place_of(patch.address));
    if (looks_for_polls() && patch.probes_left != 0) sample_poll(self, patch, instruction, operand);
    if (instruction.is_locked) learn(patch.address);
    sharing::add(self, {patch.address, operand, instruction.size, instruction.writes, self.handlers_running != 0},
                 learn);
    if (instruction.is_locked) sharing::acquire(self, operand), sharing::release(self, operand);
  }
  if (patch.probes_left == 0) return;
  set_probes(patch, is_wanted ? patch.probes_left - 1 : 0);
  if (patch.probes_left == 0 && (!is_wanted || ++patch.rounds_of_probes < kRounds)) probes->resting.push(&patch);
}

void sample_free(const Task& self, std::uintptr_t block, std::size_t size) noexcept {
  sharing::add(self, {0, block, static_cast<std::uint8_t>(std::min<std::size_t>(size, 248)), true, false}, learn);
}

void probe_c_library(bool is_on) noexcept {
  if (plan_of_a_survey() == nullptr) return;
  for (CodeModule& module : code_modules()) {
    if (module.kind != CodeModule::Kind::c_library || !module.make_writable() ||
        std::exchange(survey.probes_c_library, true))
      continue;
    for (std::uint32_t number = 0; number < module.function_count(); ++number) {
      for_each_memory_instruction(module.function(number), [](const MemoryInstruction& instruction) {
        if (Patch* const patch = instruction.is_locked ? add_patch(instruction) : nullptr)
          probes->in_c_library.push(patch);
      });
    }
  }
  for (Patch* const patch : probes->in_c_library.all()) set_probes(*patch, is_on && !patch->is_learnt ? 1 : 0);
}

void look_for_polls() noexcept {
  survey.silent_step = scheduler->outcome.steps;
  probes->polls.size = 0;
  set_on(true);
  for (Patch& patch : all_patches()) {
    patch.repeats = 0;
    if (!patch.is_gone && code_module_at(patch.address)->kind == CodeModule::Kind::programs)
      set_probes(patch, kHitsForAPoll);
  }
}

bool learn_polls(bool would_more_steps_help) noexcept {
  survey.silent_step.reset();
  bool has_learnt = false;
  for (const Patch* const patch : probes->polls.all()) {
    const bool is_known = patch->breakpoint && scheduler->region.breakpoints.items[*patch->breakpoint].polls;
    if ((is_known && !would_more_steps_help) || probes->polls.size > kMostPollsInALoop) continue;
    report(*patch, true);
    has_learnt = true;
  }
  return has_learnt;
}

}  // namespace ringside::hunt
