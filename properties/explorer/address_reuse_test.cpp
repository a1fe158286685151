// The default search must find the same address-reuse (ABA) bugs as `reuse_addresses`, which tries every reuse.
#include <cstdint>
#include <iostream>
#include <list>
#include <mutex>
#include <random>
#include <set>

#include "explorer/verdicts.hpp"
#include "models/effort.hpp"
#include "support/environment.hpp"

namespace ringside::scenarios {
namespace {

TEST(AddressReuse, IsFoundWhereTheFreeIsMadeLaterByAnotherThread) {
  EXPECT_TRUE(fails(Verdict::assertion, "allocates a block that thread 2 frees", [] {
    long* const old = new long(1);
    const std::uintptr_t remembered = ~reinterpret_cast<std::uintptr_t>(old);
    in_parallel(
        [&] { require(~reinterpret_cast<std::uintptr_t>(std::make_unique<long>(2).get()) != remembered, "it is new"); },
        [&] { delete old; });
  }));
}

void pass_nodes() {
  std::mutex mutex;
  std::list<int> items{1};
  const auto take_and_put = [&] { with_lock(mutex, [&] { items.pop_front(), items.push_back(2); }); };
  in_parallel(take_and_put, take_and_put, take_and_put);
}

TEST(AddressReuse, AddsNoExecutionWhereTheBodyCannotTell) {
  EXPECT_EQ(explore(pass_nodes).executions(), 6U);
  EXPECT_GT(explore(pass_nodes, {.reuse_addresses = true}).executions(), 100U);
  EXPECT_EQ(explore(pass_nodes, {.shard = ExploreOptions::Shard{1, 2}}).executions() +
                explore(pass_nodes, {.shard = ExploreOptions::Shard{2, 2}}).executions(),
            6U);
}

std::multiset<int> outcomes_in_a_global;

TEST(AddressReuse, ARehearsalAddsNothingToWhatCollectsOutcomes) {
  outcomes_in_a_global = {0, 1, 2, 3};
  std::vector<int> counts(2);
  std::multiset<int> outcomes;
  std::ostringstream text;
  EXPECT_TRUE(explore([&] {
                pass_nodes();
                ++counts[1], outcomes.insert(7), outcomes_in_a_global.insert(7), text << 7;
              }).exhaustive());
  EXPECT_EQ(counts[1], 6);
  EXPECT_EQ(text.str(), "777777");
  EXPECT_EQ(outcomes, (std::multiset{7, 7, 7, 7, 7, 7}));
  EXPECT_EQ(outcomes_in_a_global, (std::multiset{0, 1, 2, 3, 7, 7, 7, 7, 7, 7}));
}

/// A random program. Its threads replace the heap block in one of two slots, remember a block's address, or compare a
/// slot with the remembered address. It fails if a different block has that address.
struct SlotProgram {
  enum class Kind : std::uint8_t { replace, remember, compare };
  struct Instruction {
    Kind kind;
    std::size_t slot;
  };

  explicit SlotProgram(std::mt19937_64& random) : threads(2 + random() % 2) {
    for (std::vector<Instruction>& thread : threads) {
      thread.resize(1 + random() % (threads.size() == 2 ? 3 : 2));
      for (Instruction& instruction : thread) instruction = {static_cast<Kind>(random() % 4 % 3), random() % 2};
    }
  }

  void operator()() const {
    struct Slot {
      std::mutex mutex;
      long* block = new long;
      int version = 0;
    };
    std::array<Slot, 2> slots;
    const auto run = [&](std::size_t number, const long* remembered) {
      std::pair<std::size_t, int> identity{0, 0};
      for (const auto [kind, place] : threads[number]) {
        Slot& slot = slots[place];
        const std::scoped_lock lock(slot.mutex);
        if (kind == Kind::replace) delete std::exchange(slot.block, new long), ++slot.version;
        if (kind == Kind::remember) remembered = slot.block, identity = {place, slot.version};
        if (kind == Kind::compare)
          require(slot.block != remembered || identity == std::pair(place, slot.version), "no ABA");
      }
    };
    std::vector<std::thread> running;
    running.reserve(threads.size());
    const long* const first = slots[0].block;
    for (std::size_t number = 0; number < threads.size(); ++number) running.emplace_back(run, number, first);
    for (std::thread& thread : running) thread.join();
    for (const Slot& slot : slots) delete slot.block;
  }

  std::vector<std::vector<Instruction>> threads;
};

TEST(AddressReuse, TheVerdictIsThatOfEveryReuse) {
  const std::uint64_t seed = std::stoull(support::setting("RINGSIDE_SEED", "1"));
  std::cout << "seed " << seed << '\n';
  std::mt19937_64 random(seed);
  const int cases = models::with_effort(120);
  int failing = 0;
  for (int number = 0; number < cases; ++number) {
    const SlotProgram program(random);
    const ExploreResult every = explore(std::cref(program), {.name = "every", .reuse_addresses = true});
    const ExploreResult by_default = explore(std::cref(program), {.name = "default"});
    ASSERT_EQ(by_default.verdict(), every.verdict()) << "case " << number << '\n' << every << by_default;
    failing += every.ok() ? 0 : 1;
  }
  EXPECT_GT(failing, 0);
  EXPECT_LT(failing, cases / 2);
}

}  // namespace
}  // namespace ringside::scenarios
