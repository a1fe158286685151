#include "hunt/runtime/entry/stall.hpp"

#include <sys/uio.h>

#include "hunt/runtime/entry/traps.hpp"
#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

// How many samples in a row must show only a few states.
constexpr std::uint32_t kSamplesForAKnownSpin = 3;
constexpr std::uint32_t kSamplesForASpin = 100;
constexpr std::uint32_t kSamplesForAVerdict = 500;

struct Samples {
  std::uint64_t progress;
  std::uint32_t count;
  List<std::uint64_t, 64> states;
  List<std::uint64_t, 256> known_states;  ///< Of earlier spins.
  std::uint32_t known_in_a_row;
};

constinit Samples samples{};

/// With the top of the stack, where unoptimised code counts a loop's rounds.
std::uint64_t hash_of_state(const ucontext_t& context) noexcept {
  constexpr std::uintptr_t kRedZone = 128;
  static constinit std::array<std::uint64_t, 256> stack{};
  const iovec to{stack.data(), sizeof stack};
  const iovec from{pointer_to(context.uc_mcontext.gregs[REG_RSP] - kRedZone), sizeof stack};
  system_call(SYS_process_vm_readv, current->id, &to, 1, &from, 1, 0);
  std::uint64_t hash = 0;
  for (const std::uint64_t word : stack) hash = scramble(hash, word);
  for (int index = REG_R8; index <= REG_RIP; ++index) hash = scramble(hash, context.uc_mcontext.gregs[index]);
  for (const _libc_xmmreg& vector : context.uc_mcontext.fpregs->_xmm) {
    for (const std::uint32_t word : vector.element) hash = scramble(hash, word);
  }
  return hash;
}

void take_sample(const ucontext_t& context) noexcept {
  const std::uint64_t progress = scheduler->outcome.steps + baton->heartbeat + current->calls_without_a_step;
  const std::uint64_t state = hash_of_state(context);
  if (std::exchange(samples.progress, progress) != progress)
    samples.count = samples.states.size = samples.known_in_a_row = 0;
  if (std::ranges::count(samples.states.all(), state) == 0 && !samples.states.push(state))
    samples.count = samples.states.size = 0;
  ++samples.count;
  samples.known_in_a_row = std::ranges::count(samples.known_states.all(), state) != 0 ? samples.known_in_a_row + 1 : 0;
}

/// How long the spin has lasted in real time changes nothing, so the step is the same in a rerun.
void give_way(const ucontext_t& context) noexcept {
  for (const std::uint64_t state : samples.states.all()) {
    if (std::ranges::count(samples.known_states.all(), state) == 0) samples.known_states.push(state);
  }
  baton->has_spun = true;
  scheduler->spin(*current, TrapFrame(context).caller());
}

}  // namespace

void examine_stall(const ucontext_t& context) noexcept {
  if (current->id != system_call(SYS_gettid) || baton->holder != slot_of(*current)) return;
  if (scheduler->outcome.reason[0] != '\0') give_up(scheduler->outcome.reason.data());
  if (is_inside(*current)) return;
  set_inside(*current, true);
  take_sample(context);
  if (scheduler->roster.runnable > 1 || scheduler->has_deadlines() || has_cpu_timers() ||
      scheduler->has_polled_waits()) {
    if (samples.count >= kSamplesForASpin || samples.known_in_a_row >= kSamplesForAKnownSpin) give_way(context);
  } else if (samples.count >= kSamplesForAVerdict) {
    end_run(Verdict::hang);
  }
  leave_trap(*current);
}

}  // namespace ringside::hunt
