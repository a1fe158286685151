// What the default budget reaches: full structures, ABA and real-time order. And what else a user can ask of it.
#include <algorithm>
#include <set>

#include "explorer/verdicts.hpp"
#include "linearize/structures.hpp"

namespace ringside::scenarios {
namespace {

using testing::HasSubstr;

/// It doubles its buckets when it has more keys than buckets.
struct GrowingSet {
  enum class Fault : std::uint8_t { forgets_keys, grows_unlocked };

  bool insert(int key) {
    std::unique_lock lock(mutex);
    std::vector<int>& bucket = buckets[key % buckets.size()];
    if (std::ranges::count(bucket, key) != 0) return false;
    bucket.push_back(key);
    if (++size <= buckets.size()) return true;
    if (fault == Fault::grows_unlocked) lock.unlock();
    std::vector<std::vector<int>> larger(2 * buckets.size());
    for (const std::vector<int>& old : buckets) {
      for (const int kept : old)
        larger[kept % (fault == Fault::forgets_keys ? buckets : larger).size()].push_back(kept);
    }
    buckets = std::move(larger);
    return true;
  }

  Fault fault;
  std::vector<std::vector<int>> buckets = std::vector<std::vector<int>>(64);
  std::size_t size = 0;
  std::mutex mutex{};
};

TEST(Reach, AStructureIsFilledUntilItGrowsAndThenGrowsBesideAnotherThread) {
  for (const GrowingSet::Fault fault : {GrowingSet::Fault::forgets_keys, GrowingSet::Fault::grows_unlocked}) {
    Linearizability<GrowingSet, std::set<int>> laws([=] { return GrowingSet{fault}; });
    laws.operation("insert", &GrowingSet::insert,
                   [](std::set<int>& model, int key) { return model.insert(key).second; });
    const ExploreResult found = laws.check({.max_executions = 60'000});
    EXPECT_THAT(found.verdict(), fault == GrowingSet::Fault::forgets_keys
                                     ? testing::AnyOfArray({Verdict::not_linearizable})
                                     : testing::AnyOfArray({Verdict::data_race, Verdict::use_after_free}))
        << found;
    EXPECT_EQ(laws.check({.replay = found.schedule()}).verdict(), found.verdict());
  }
}

/// A Treiber stack that recycles its nodes through a free list. With no version tags, it has an ABA bug.
class RecyclingStack {
 public:
  void push(int value) {
    Node* node = take(free_);
    if (node == nullptr) node = &nodes_.at(used_++);
    node->value = value;
    put(top_, node);
  }

  std::optional<int> pop() {
    Node* const node = take(top_);
    if (node == nullptr) return std::nullopt;
    const int value = node->value;
    put(free_, node);
    return value;
  }

 private:
  struct Node {
    std::atomic<int> value{0};
    std::atomic<Node*> next{nullptr};
  };

  static Node* take(std::atomic<Node*>& list) {
    Node* node = list;
    while (node != nullptr && !list.compare_exchange_strong(node, node->next)) continue;
    return node;
  }

  static void put(std::atomic<Node*>& list, Node* node) {
    Node* first = list;
    do node->next = first;
    while (!list.compare_exchange_strong(first, node));
  }

  std::array<Node, 16> nodes_;
  std::atomic<std::size_t> used_{0};
  std::atomic<Node*> top_{nullptr};
  std::atomic<Node*> free_{nullptr};
};

std::optional<int> take_last(Items& items) {
  std::ranges::reverse(items);
  const std::optional<int> last = take_first(items);
  std::ranges::reverse(items);
  return last;
}

TEST(Reach, AbaOverAFreeListIsFoundWithAnySeed) {
  Linearizability<RecyclingStack, Items> laws;
  laws.operation("push", &RecyclingStack::push, append);
  laws.operation("pop", &RecyclingStack::pop, take_last);
  laws.limit_scenarios({.calls_before = 6, .calls_after = 6});
  for (const std::uint64_t seed : {1, 2, 3})
    EXPECT_EQ(laws.check({.seed = seed, .max_executions = 100'000}).verdict(), Verdict::not_linearizable) << seed;
}

TEST(Reach, AWrittenScenarioIsARegressionTest) {
  Linearizability<RecyclingStack, Items> laws;
  const auto push = laws.operation("push", &RecyclingStack::push, append);
  const auto pop = laws.operation("pop", &RecyclingStack::pop, take_last);
  const WrittenScenario aba{
      .before = {push(5), push(6)}, .threads = {{pop()}, {pop(), push(7)}}, .after = {pop(), pop()}};
  EXPECT_TRUE(laws.check_scenario({.threads = {{push(1)}, {pop()}}}).exhaustive());
  EXPECT_FALSE(laws.check_scenario({.threads = {{push(1)}, {pop()}}}, {.max_executions = 1}).exhaustive());
  WrittenScenario longer = aba;
  longer.threads[0].push_back(push(8));
  const ExploreResult found = laws.check_scenario(longer);
  EXPECT_THAT(text_of(found), testing::ContainsRegex("not linearizable.*push.5.")) << found;
  EXPECT_EQ(laws.check_scenario(longer, {.replay = found.schedule()}).verdict(), Verdict::not_linearizable);
  EXPECT_THAT(text_of(laws.check_scenario({})), HasSubstr("from 1 to 255 calls"));
}

thread_local std::optional<int> cached;

TEST(Reach, AReaderMustNotMissAWriteThatItCouldHaveBeenToldOf) {
  Linearizability<std::atomic<int>, int> laws;
  laws.operation(
          "set", [](std::atomic<int>& cell, int value) { cell = value; }, [](int& model, int value) { model = value; })
      .only_by("writer");
  const auto get = [](std::atomic<int>& cell) {
    if (!cached) cached = cell;
    return *cached;
  };
  laws.operation("get", get, [](int& model) { return model; }).only_by("reader");
  laws.limit_scenarios({.calls_before = 0, .calls_after = 0});
  const ExploreResult found = laws.check({.max_executions = 3000});
  EXPECT_THAT(text_of(found), testing::ContainsRegex("returns from set.1. before thread . calls get.. -> 0"));
  EXPECT_EQ(laws.check({.replay = found.schedule()}).verdict(), Verdict::not_linearizable);
}

TEST(Reach, AnInvariantIsCheckedAtTheEnd) {
  Linearizability<LockedQueue, Items> laws = laws_of_a_queue(false);
  laws.invariant("it is unlocked",
                 [](LockedQueue& queue) { return std::unique_lock(queue.mutex, std::try_to_lock).owns_lock(); });
  EXPECT_TRUE(laws.check({.max_executions = 300}).ok());
  laws.invariant("it holds two at most", [](const LockedQueue& queue) { return queue.items.size() <= 2; });
  EXPECT_THAT(text_of(laws.check({.max_executions = 3000})),
              HasSubstr("the invariant is broken: it holds two at most"));
}

TEST(Reach, ACallThatWaitsForAPausedThreadIsNotLockFree) {
  struct Counter {
    std::mutex mutex;
    std::atomic<bool> is_taken{false};
    std::atomic<int> count{0};
  };
  const auto verdict_of = [](int (*next)(Counter&)) {
    Linearizability<Counter, int> laws;
    laws.operation("next", next, [](int& model) { return model++; });
    laws.require_lock_freedom();
    const ExploreResult found = laws.check({.max_executions = 2000});
    return found.ok() ? found.verdict() : laws.check({.replay = found.schedule()}).verdict();
  };
  EXPECT_EQ(verdict_of([](Counter& counter) {
              int seen = counter.count.load(kRelaxed);
              while (!counter.count.compare_exchange_weak(seen, seen + 1, kRelaxed))
                seen = counter.count.load(kRelaxed);
              return seen;
            }),
            Verdict::passed);
  EXPECT_EQ(verdict_of([](Counter& counter) { return with_lock(counter.mutex, [&] { return counter.count++; }); }),
            Verdict::not_lock_free);
  EXPECT_EQ(verdict_of([](Counter& counter) {
              while (counter.is_taken.exchange(true)) continue;
              const int seen = counter.count++;
              counter.is_taken = false;
              return seen;
            }),
            Verdict::not_lock_free);
}

TEST(Reach, ASearchThatTheClockCutToNextToNothingIsNoPass) {
  EXPECT_THAT(text_of(laws_of_a_queue(false).check({.max_time = std::chrono::nanoseconds(1)})),
              testing::ContainsRegex("error: the budget ended after 1 execution of 1 scenario.*Not every pair"));
}

TEST(Reach, ASlowConstructorRunsOnce) {
  using Cells = std::vector<std::atomic<int>>;
  for (const bool is_wrong : {false, true}) {
    int made = 0;
    Linearizability<Cells, int> laws([&] {
      ++made;
      Cells cells(40'000);
      for (std::atomic<int>& cell : cells) cell.store(0, kRelaxed);
      return cells;
    });
    laws.operation(
        "next", [=](Cells& cells) { return is_wrong ? (cells[9] = cells[9] + 1) - 1 : cells[9]++; },
        [](int& model) { return model++; });
    const ExploreResult result = laws.check({.max_executions = 2000});
    EXPECT_EQ(result.verdict(), is_wrong ? Verdict::not_linearizable : Verdict::passed) << result;
    EXPECT_LT(made, 5);
    if (is_wrong) {
      EXPECT_EQ(laws.check({.replay = result.schedule()}).verdict(), Verdict::not_linearizable);
    }
  }
}

}  // namespace
}  // namespace ringside::scenarios
