// The order search against brute force, on random histories of a random state machine.
#include "linearize/order_search.hpp"

#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "models/effort.hpp"
#include "support/environment.hpp"

namespace ringside::linearize {
namespace {

constexpr std::uint32_t kStates = 4;

/// In each state, a call leads to some state, or blocks, or else gives a result that differs from the history's.
class Machine final : public Specification {
 public:
  static constexpr State kBlocks = kStates + 1;

  Machine(std::size_t calls, std::mt19937_64& random) : table_(calls * kStates) {
    std::ranges::generate(table_, [&] { return static_cast<State>(random() % (kStates + 2)); });
  }

  std::optional<State> step(State state, CallId call) override {
    return at(state, call) < kStates ? std::optional(at(state, call)) : std::nullopt;
  }
  bool blocks(State state, CallId call) override { return at(state, call) == kBlocks; }

 private:
  [[nodiscard]] State at(State state, CallId call) const { return table_[call * kStates + state]; }

  std::vector<State> table_;
};

History random_history(std::size_t calls, std::mt19937_64& random) {
  std::vector<CallId> order(calls);
  std::iota(order.begin(), order.end(), CallId{0});
  std::ranges::shuffle(order, random);
  History history;
  for (const CallId call : order) {
    for (const CallId earlier : history.returned) {
      if (random() % 4 == 0) history.predecessors[call] |= CallSet(history.predecessors[earlier]).set(earlier);
    }
    if (random() % 8 == 0) {
      history.waiting[call] = true;
    } else {
      history.returned.push_back(call);
      if (random() % 5 == 0) history.failed[call] = true;
    }
  }
  std::ranges::shuffle(history.returned, random);
  return history;
}

bool is_witness(const History& history, Machine& machine, const std::vector<CallId>& order, CallSet left_out) {
  std::optional<Machine::State> state = 0;
  for (auto call = order.begin(); call != order.end() && state; ++call) {
    if (std::any_of(call, order.end(), [&](CallId later) { return history.predecessors[*call][later]; })) return false;
    if (!left_out[*call]) state = machine.step(*state, *call);
  }
  for (CallId call = 0; call < kMostCalls && state; ++call) {
    if (history.waiting[call] && !machine.blocks(*state, call)) return false;
  }
  return state.has_value();
}

bool has_witness(const History& history, Machine& machine) {
  std::vector<CallId> order = history.returned;
  std::ranges::sort(order);
  do {
    for (CallSet left_out = history.failed;; left_out = CallSet(left_out.to_ullong() - 1) & history.failed) {
      if (is_witness(history, machine, order, left_out)) return true;
      if (left_out.none()) break;
    }
  } while (std::ranges::next_permutation(order).found);
  return false;
}

TEST(OrderSearch, AgreesWithBruteForce) {
  const std::uint64_t seed = std::stoull(support::setting("RINGSIDE_SEED", "1"));
  const int cases = models::with_effort(6000);
  std::cout << "seed " << seed << '\n';
  std::mt19937_64 random(seed);
  int refuted = 0;
  for (int number = 0; number < cases; ++number) {
    const std::size_t calls = random() % 7;
    Machine machine(calls, random);
    const History history = random_history(calls, random);
    const std::optional<DeadEnd> dead_end = refute(history, machine);
    ASSERT_EQ(!dead_end, has_witness(history, machine)) << "case " << number;
    if (!dead_end) continue;
    ++refuted;
    std::optional<Machine::State> state = 0;
    for (const CallId call : dead_end->order) state = machine.step(state.value(), call);
    ASSERT_EQ(state, dead_end->state) << "case " << number;
    const bool waits = history.waiting[dead_end->mismatch];
    ASSERT_FALSE(waits ? machine.blocks(*state, dead_end->mismatch)
                       : machine.step(*state, dead_end->mismatch).has_value())
        << "case " << number;
  }
  EXPECT_GT(refuted, cases / 5);
  EXPECT_LT(refuted, cases * 4 / 5);
}

}  // namespace
}  // namespace ringside::linearize
