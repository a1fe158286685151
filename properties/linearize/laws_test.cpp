// What a linearizability check accepts and refutes.
#include <array>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <set>
#include <stdexcept>

#include "explorer/verdicts.hpp"
#include "linearize/structures.hpp"

namespace ringside::scenarios {
namespace {

using testing::HasSubstr;

ExploreOptions briefly() { return {.max_executions = 4000}; }

template <typename Laws>
testing::AssertionResult holds(const Laws& laws) {
  const ExploreResult result = laws.check(briefly());
  return result.ok() && result.warnings().empty() ? testing::AssertionSuccess() << result
                                                  : testing::AssertionFailure() << result;
}

/// The report has these words, and the saved file gives the verdict again.
template <typename Laws>
testing::AssertionResult breaks(const Laws& laws, Verdict verdict, const std::string& words,
                                const ExploreOptions& options = briefly()) {
  const ExploreResult found = laws.check(options);
  if (found.verdict() != verdict || !testing::Value(text_of(found), HasSubstr(words)))
    return testing::AssertionFailure() << found;
  const ExploreResult again = laws.check({.replay = found.schedule()});
  if (again.verdict() != verdict || !testing::Value(text_of(again), HasSubstr(words)))
    return testing::AssertionFailure() << again;
  return testing::AssertionSuccess();
}

TEST(Laws, AQueueBehindOneMutexHolds) { EXPECT_TRUE(holds(laws_of_a_queue(false))); }

TEST(Laws, AFailureShowsAColumnForEachThreadAndThenTheEvents) {
  EXPECT_TRUE(breaks(laws_of_a_queue(true), Verdict::not_linearizable,
                     "not linearizable: no order of these calls gives their results on the model\n"
                     "Calls:\n"
                     "  thread 0 | thread 1   | thread 2\n"
                     "  push(1)  |            |\n"
                     "           | pop() -> 1 | pop() -> 1\n"
                     "The order that gets furthest is push(1), pop() -> 1; but then the model's pop() gives none.\n"
                     "History:\n"
                     "  call  thread 0  push(1)\n"));
}

TEST(Laws, WithNoModelTheStructureIsItsOwn) {
  for (const bool is_wrong : {false, true}) {
    Linearizability<LockedQueue> laws([=] { return LockedQueue{is_wrong}; });
    laws.operation("push", [](auto& queue, int value) { queue.push(value); });
    laws.operation("pop", [](auto& queue) { return queue.pop(); });
    EXPECT_TRUE(is_wrong ? breaks(laws, Verdict::not_linearizable, "| pop() -> 1 | pop() -> 1") : holds(laws));
  }
}

using Flags = std::array<std::atomic<bool>, 2>;

Linearizability<Flags, std::array<bool, 2>> laws_of_flags(std::memory_order storing, std::memory_order loading) {
  Linearizability<Flags, std::array<bool, 2>> laws;
  laws.operation(
      "set", [=](Flags& flags, bool which) { flags.at(which).store(true, storing); },
      [](std::array<bool, 2>& model, bool which) { model.at(which) = true; });
  laws.operation(
      "get", [=](Flags& flags, bool which) { return flags.at(which).load(loading); },
      [](std::array<bool, 2>& model, bool which) { return model.at(which); });
  return laws;
}

// If the checker's bookkeeping synchronised the threads, it would hide store buffering, where both loads miss a store.
TEST(Laws, TheCheckerAddsNoOrdering) {
  const ExploreOptions enough{.max_executions = 20'000};
  EXPECT_TRUE(breaks(laws_of_flags(kRelease, kAcquire), Verdict::not_linearizable, "STALE", enough));
  EXPECT_THAT(text_of(laws_of_flags(kSeqCst, kSeqCst).check(enough)),
              testing::ContainsRegex("Complete up to [4-9] calls"));
}

TEST(Laws, AStaleReadIsFineWhenNothingOrdersIt) {
  Linearizability<std::atomic<int>, int> laws;
  laws.operation(
      "store", [](std::atomic<int>& cell, int value) { cell.store(value, kRelaxed); },
      [](int& model, int value) { model = value; });
  laws.operation("load", [](std::atomic<int>& cell) { return cell.load(kRelaxed); }, [](int& model) { return model; });
  EXPECT_TRUE(holds(laws));
}

// Neither call accesses shared memory, so only a signal between the threads orders look() after raise().
TEST(Laws, HappensBeforeOrdersCallsOfDifferentThreads) {
  Linearizability<std::atomic<int>, bool> laws;
  laws.operation(
          "raise", [](std::atomic<int>& /*unused*/) {}, [](bool& is_raised) { is_raised = true; })
      .only_by("raiser");
  laws.operation(
          "look", [](std::atomic<int>& /*unused*/) { return false; }, [](bool& is_raised) { return is_raised; })
      .only_by("looker");
  laws.limit_scenarios({.calls_before = 0, .calls_after = 0});
  EXPECT_TRUE(breaks(laws, Verdict::not_linearizable, "returns from raise() before thread"));
}

/// For one producer and one consumer, with values that can only be moved.
class Pipe {
 public:
  explicit Pipe(std::size_t capacity) : slots_(capacity) {}

  bool try_push(std::unique_ptr<int> item) {
    const std::size_t end = end_.load(kRelaxed);
    if (end - begin_.load(kAcquire) == slots_.size()) return false;
    slots_[end % slots_.size()] = std::move(item);
    end_.store(end + 1, kRelease);
    return true;
  }

  std::unique_ptr<int> try_pop() {
    const std::size_t begin = begin_.load(kRelaxed);
    if (begin == end_.load(kAcquire)) return nullptr;
    std::unique_ptr<int> item = std::move(slots_[begin % slots_.size()]);
    begin_.store(begin + 1, kRelease);
    return item;
  }

 private:
  std::vector<std::unique_ptr<int>> slots_;
  std::atomic<std::size_t> begin_{0};
  std::atomic<std::size_t> end_{0};
};

TEST(Laws, RolesKeepAnOperationToItsThreads) {
  for (const std::uint32_t producers : {1U, 2U}) {
    Linearizability<Pipe, Items> laws([] { return Pipe(2); });
    laws.operation("try_push", &Pipe::try_push,
                   [](Items& model, int value) { return model.size() < 2 && (append(model, value), true); })
        .only_by("producer", producers)
        .may_fail_with(false);
    laws.operation("try_pop", &Pipe::try_pop, take_first).only_by("consumer");
    EXPECT_TRUE(producers == 1 ? holds(laws) : breaks(laws, Verdict::data_race, "try_push(1)"));
  }
}

std::optional<int> pop_unless_busy(LockedQueue& queue) {
  const std::unique_lock lock(queue.mutex, std::try_to_lock);
  return lock ? take_first(queue.items) : std::nullopt;
}

TEST(Laws, ASpuriousFailureMustBeDeclared) {
  Linearizability<LockedQueue, Items> laws;
  Linearizability<LockedQueue> own_laws;
  laws.operation("push", &LockedQueue::push, append);
  own_laws.operation("push", &LockedQueue::push);
  auto try_pop = laws.operation("try_pop", pop_unless_busy, take_first);
  auto own_try_pop = own_laws.operation("try_pop", pop_unless_busy);
  EXPECT_TRUE(breaks(laws, Verdict::not_linearizable, "try_pop() -> none"));
  EXPECT_TRUE(breaks(own_laws, Verdict::not_linearizable, "try_pop() -> none"));
  try_pop.may_fail_with(std::nullopt);
  own_try_pop.may_fail_with(std::nullopt);
  EXPECT_TRUE(holds(laws));
  EXPECT_TRUE(holds(own_laws));
}

TEST(Laws, ACallThatRunsAloneMayNotFail) {
  Linearizability<LockedQueue, Items> laws;
  laws.operation("push", &LockedQueue::push, append);
  laws.operation(
          "try_pop", [](LockedQueue& /*queue*/) { return std::optional<int>(); }, take_first)
      .may_fail_with(std::nullopt);
  EXPECT_TRUE(breaks(laws, Verdict::not_linearizable, "  thread 0\n  push(1)\n  try_pop() -> none\n"));
  laws.limit_scenarios({.calls_before = 0, .calls_after = 0});
  EXPECT_THAT(laws.check(briefly()).warnings(), testing::ElementsAre(HasSubstr("no call of try_pop succeeded")));
}

struct Permits {
  enum class Fault : std::uint8_t { none, wakes_only_for_the_first, tests_once };

  void release() {
    const std::scoped_lock lock(mutex);
    if (++count == 1 || fault != Fault::wakes_only_for_the_first) has_some.notify_one();
  }

  void acquire() {
    std::unique_lock lock(mutex);
    if (count == 0 && fault == Fault::tests_once) has_some.wait(lock);
    if (fault != Fault::tests_once) has_some.wait(lock, [&] { return count != 0; });
    --count;
  }

  Fault fault = Fault::none;
  std::mutex mutex{};
  std::condition_variable has_some{};
  int count = 0;
};

Linearizability<Permits, int> laws_of_permits(Permits::Fault fault) {
  Linearizability<Permits, int> laws([=] { return Permits{fault}; });
  laws.operation("release", &Permits::release, [](int& count) { ++count; });
  laws.operation("acquire", &Permits::acquire, [](int& count) { --count; }).blocks_while([](int count) {
    return count == 0;
  });
  return laws;
}

TEST(Laws, ACallWaitsExactlyWhereTheModelDoes) {
  EXPECT_TRUE(holds(laws_of_permits(Permits::Fault::none)));
  EXPECT_TRUE(breaks(laws_of_permits(Permits::Fault::wakes_only_for_the_first), Verdict::deadlock,
                     "the model's acquire() returns"));
  EXPECT_TRUE(
      breaks(laws_of_permits(Permits::Fault::tests_once), Verdict::not_linearizable, "the model's acquire() waits"));
}

TEST(Laws, WithNoModelAWaitMustStillBeDeclared) {
  for (const Permits::Fault fault : {Permits::Fault::none, Permits::Fault::wakes_only_for_the_first}) {
    Linearizability<Permits> laws([=] { return Permits{fault}; });
    laws.operation("release", &Permits::release);
    auto acquire = laws.operation("acquire", &Permits::acquire);
    EXPECT_TRUE(
        breaks(laws, Verdict::deadlock, "  acquire() ...\nIf an operation is meant to wait, say so with may_block()."));
    acquire.may_block();
    EXPECT_TRUE(fault == Permits::Fault::none ? holds(laws)
                                              : breaks(laws, Verdict::deadlock, "the model's acquire() returns"));
  }
}

TEST(Laws, ASpinIsAWaitToo) {
  Linearizability<std::atomic<int>, int> laws;
  laws.operation(
      "store", [](std::atomic<int>& cell, int value) { cell = value; }, [](int& model, int value) { model = value; });
  laws.operation(
          "await",
          [](std::atomic<int>& cell, int value) {
            while (cell != value) std::this_thread::yield();
          },
          [](int& /*model*/, int /*value*/) {})
      .blocks_while([](int model, int value) { return model != value; });
  EXPECT_TRUE(holds(laws));
}

TEST(Laws, ThreadsThatPollUnderALockAreWaiting) {
  Linearizability<LockedQueue, Items> laws;
  const auto take = [](LockedQueue& queue) {
    std::optional<int> item;
    while (!(item = queue.pop())) std::this_thread::yield();
    return item;
  };
  laws.operation("push", &LockedQueue::push, append);
  laws.operation("take", take, take_first).blocks_while(&Items::empty);
  const ExploreResult result = laws.check({.max_executions = 20'000});
  EXPECT_TRUE(result.ok()) << result;
}

TEST(Laws, ALargeFailureShrinksToItsFewestCallsAndSmallestArguments) {
  using Keys = std::set<int>;
  Linearizability<LockedQueue, Keys> laws;
  // It loses a large key, and then only when it already holds another.
  const auto insert = [](LockedQueue& queue, int key) {
    const std::scoped_lock lock(queue.mutex);
    const bool is_new = std::ranges::count(queue.items, key) == 0;
    if (is_new && (key < 700 || queue.items.empty())) queue.items.push_back(key);
    return is_new;
  };
  laws.operation(
      "insert", insert, [](Keys& model, int key) { return model.insert(key).second; }, rc::gen::inRange(0, 1000));
  EXPECT_TRUE(breaks(laws, Verdict::not_linearizable,
                     "  thread 0\n  insert(0) -> true\n  insert(700) -> true\n  insert(700) -> true\nThe"));
}

TEST(Laws, LongScenariosFillAStructureAndDrainIt) {
  Linearizability<LockedQueue, Items> laws;
  const auto push = [](LockedQueue& queue, int value) {
    const std::scoped_lock lock(queue.mutex);
    queue.items.push_back(queue.items.size() == 9 ? 0 : value);
  };
  laws.operation("push", push, append);
  laws.operation("pop", &LockedQueue::pop, take_first);
  EXPECT_TRUE(breaks(laws, Verdict::not_linearizable, "  pop() -> 0\nThe order", {.max_executions = 100'000}));
}

TEST(Laws, ResultsThatOwnMemoryAreNoLeakAndTakeNoFreedBlock) {
  Linearizability<std::atomic<int>, int> laws;
  laws.operation(
      "next", [](std::atomic<int>& count) { return std::make_shared<std::vector<int>>(count++, 7); },
      [](int& model) { return std::vector<int>(model++, 7); });
  EXPECT_TRUE(laws.check({.max_executions = 1000, .fail_on_leak = true}).ok());

  Linearizability<std::atomic<int>> own_laws;
  own_laws.operation("next", [](std::atomic<int>& count) { return count++; });
  const auto scenarios_with = [&](bool reuses) {
    const std::string text = text_of(own_laws.check({.max_executions = 1000, .reuse_addresses = reuses}));
    return text.substr(text.find(": "));
  };
  EXPECT_EQ(scenarios_with(true), scenarios_with(false));
}

TEST(Laws, AnOrderInWhichTheModelThrowsIsRuledOut) {
  Linearizability<std::atomic<int>, int> laws;
  laws.operation(
      "next", [](std::atomic<int>& count) { return count++; },
      [](int& model) { return model == 2 ? throw std::out_of_range("full") : model++; });
  EXPECT_TRUE(breaks(laws, Verdict::not_linearizable, "the model's next() throws"));
}

TEST(Laws, AnExpectationInsideAnOperationIsAFailure) {
  Linearizability<std::atomic<int>> laws;
  laws.operation("enter and leave", [](std::atomic<int>& inside) {
    require(++inside == 1, "it is alone");
    --inside;
  });
  EXPECT_TRUE(breaks(laws, Verdict::assertion, "it is alone"));
}

}  // namespace
}  // namespace ringside::scenarios
