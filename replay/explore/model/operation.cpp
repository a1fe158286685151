#include "explore/model/operation.hpp"

#include <array>
#include <bit>
#include <utility>

namespace ringside::explorer {
namespace {

constexpr Effect kOnlyReads{};

Effect writes(const Operation& operation, Value value) {
  const bool is_narrow = operation.size != 0 && operation.size < sizeof(Value);
  return {is_narrow ? value & ((Value{1} << operation.size * 8) - 1) : value, Effect::Kind::writes};
}

Effect writes_if_free(const Operation& operation, bool is_free, Value value) {
  if (is_free) return writes(operation, value);
  return operation.gives_up ? kOnlyReads : Effect{.kind = Effect::Kind::blocks};
}

Effect writes_unless_spurious(const Operation& operation, Value value, std::uint8_t variant) {
  Effect effect = variant == 0 ? writes(operation, value) : kOnlyReads;
  effect.variants = operation.may_be_spurious ? 2 : 1;
  return effect;
}

// The variant picks the sleeper. The word is written even when nobody sleeps, so that each notification is ordered
// before or after each wait.
Effect wakes_one(const Operation& operation, Value seen, std::uint8_t variant) {
  std::uint32_t later_sleepers = static_cast<std::uint32_t>(seen);
  const int sleepers = std::popcount(later_sleepers);
  for (int skipped = 0; skipped < variant; ++skipped) later_sleepers &= later_sleepers - 1;
  Effect effect = writes_if_free(operation, seen < kExclusive, seen ^ (later_sleepers & -later_sleepers));
  if (sleepers > 1 && seen < kExclusive) effect.variants = static_cast<std::uint8_t>(sleepers);
  return effect;
}

Effect chooses(const Operation& operation, std::uint8_t variant) {
  const bool is_left_out = variant < 128 && (operation.expected >> variant & 1) != 0;
  return {.kind = is_left_out ? Effect::Kind::blocks : Effect::Kind::reads,
          .variants = static_cast<std::uint8_t>(operation.operand)};
}

Effect arrives(const Operation& operation, Value seen) {
  const Value waiting = seen | operation.operand;
  const bool is_last = std::popcount(static_cast<std::uint32_t>(waiting)) == static_cast<int>(operation.expected);
  return writes(operation, is_last ? 0 : waiting);
}

[[gnu::noinline]] Effect effect_on_part(Operation operation, Value seen) {
  const int shift = operation.part_offset * 8;
  operation.size = std::exchange(operation.part_size, 0);
  const Value mask = ((Value{1} << operation.size * 8) - 1) << shift;
  Effect effect = effect_of(operation, (seen & mask) >> shift, 0);
  effect.written = (seen & ~mask) | effect.written << shift;
  return effect;
}

}  // namespace

Effect effect_of(const Operation& operation, Value seen, std::uint8_t variant) {
  if (operation.part_size != 0) [[unlikely]]
    return effect_on_part(operation, seen);
  constexpr Value kOnceRunning = 1;
  const Value operand = operation.operand;
  switch (operation.action) {
    case Action::claim_block:
    case Action::drop_exception:
    case Action::exchange: return writes(operation, operand);
    case Action::signal:
    case Action::fetch_add: return writes(operation, seen + operand);
    case Action::fetch_sub: return writes(operation, seen - operand);
    case Action::fetch_and: return writes(operation, seen & operand);
    case Action::fetch_or: return writes(operation, seen | operand);
    case Action::fetch_xor: return writes(operation, seen ^ operand);
    case Action::fetch_nand: return writes(operation, ~(seen & operand));
    case Action::compare_exchange:
      return seen == operation.expected ? writes_unless_spurious(operation, operand, variant) : kOnlyReads;
    case Action::lock: return writes_if_free(operation, seen == 0, kExclusive);
    case Action::lock_shared: return writes_if_free(operation, seen != kExclusive, seen + 1);
    case Action::unlock_shared: return writes(operation, seen - 1);
    case Action::enqueue: return writes_unless_spurious(operation, seen | operand, variant);
    case Action::sleep: return {.kind = (seen & operand) != 0 ? Effect::Kind::blocks : Effect::Kind::reads};
    case Action::await_change: return {.kind = seen == operation.expected ? Effect::Kind::blocks : Effect::Kind::reads};
    case Action::time_out:
      return (seen & operand) == 0 ? kOnlyReads : writes_if_free(operation, seen < kExclusive, seen ^ operand);
    case Action::notify_one: return wakes_one(operation, seen, variant);
    case Action::notify_all: return writes_if_free(operation, seen < kExclusive, 0);
    case Action::futex_enter: return writes_if_free(operation, seen < kExclusive, seen | kExclusive);
    case Action::once: return seen > kOnceRunning ? kOnlyReads : writes_if_free(operation, seen == 0, kOnceRunning);
    case Action::take_signal:
    case Action::semaphore_wait: return writes_if_free(operation, seen != 0, seen - 1);
    case Action::arrive: return arrives(operation, seen);
    case Action::choose:
    case Action::choose_sleeper:
    case Action::choose_block: return chooses(operation, variant);
    default: return kOnlyReads;
  }
}

std::string_view name_of(Action action) {
  // Schedule files store these.
  constexpr std::array<std::string_view, 39> kNames{
      "load",       "store",       "exchange",         "fetch_add",     "fetch_sub",    "fetch_and", "fetch_or",
      "fetch_xor",  "fetch_nand",  "compare_exchange", "fence",         "spawn",        "join",      "finish",
      "lock",       "lock_shared", "unlock",           "unlock_shared", "wait",         "wake",      "time_out",
      "notify_one", "notify_all",  "futex_wait",       "futex_sleep",   "barrier_wait", "call_once", "sem_wait",
      "choose",     "allocate",    "pick_sleeper",     "free",          "count_freed",  "reuse",     "drop_exception",
      "signal",     "woken",       "future_wait",      "expire"};
  return kNames.at(static_cast<std::size_t>(action));
}

std::string_view name_of(Order order) {
  constexpr std::array<std::string_view, 5> kNames{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
  return kNames.at(static_cast<std::size_t>(order));
}

}  // namespace ringside::explorer
