// The types that Execution is made of, each on its own. Nothing here is instrumented: the tests play the body's part.
#include <array>
#include <cstdint>
#include <string>

#include <gmock/gmock.h>

#include "explore/run/loops/loop_prober.hpp"
#include "explore/run/loops/stuck_judge.hpp"
#include "explore/run/memory/memory.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/step_rules.hpp"
#include "explore/run/threads/thread_table.hpp"
#include "explore/run/tracer.hpp"

namespace ringside::explorer {
namespace {

using Status = Thread::Status;

/// Two threads with nothing to order them, and a graph to add their events to.
class TwoThreads : public testing::Test {
 protected:
  TwoThreads() { graph.clear(); }

  /// Makes an access the thread's pending operation.
  static void want(Thread& thread, Action action, LocationId location, Order order = Order::relaxed) {
    thread.pending = {.action = action, .order = order, .failure_order = order};
    thread.next_kind = action == Action::store ? EventKind::write : EventKind::read;
    thread.location = location;
  }
  Event& push(Thread& thread, EventId link, Value value = 0) {
    return graph.push(thread.next_kind, thread.pending, {.thread = thread.number, .link = link}, thread.location,
                      value);
  }
  /// Writes after the newest value.
  EventId store(Thread& thread, LocationId location, Value value, Order order = Order::relaxed) {
    want(thread, Action::store, location, order);
    push(thread, graph.write_at(location, graph.newest_rank(location)), value);
    return graph.size() - 1;
  }
  Event& read(Thread& thread, Action action, LocationId location, EventId source, Order order = Order::relaxed) {
    want(thread, action, location, order);
    return push(thread, source);
  }
  LocationId new_location(Value initial = 0) { return graph.add_location(0, 0, initial); }

  Graph graph;
  ThreadTable threads;
  Thread& first = threads.add(0);
  Thread& second = threads.add(1);
};

TEST(Orders, EachIsWeakerThanExactlyThoseThatPromiseMore) {
  constexpr std::array kOrders{Order::relaxed, Order::acquire, Order::release, Order::acq_rel, Order::seq_cst};
  std::string table;
  for (const Order order : kOrders) {
    for (const Order other : kOrders) table += is_weaker(order, other) ? '<' : '.';
    table += ' ';
  }
  EXPECT_EQ(table, ".<<<< ...<< ...<< ....< ..... ");
}

using ThreadTableTest = TwoThreads;

TEST_F(ThreadTableTest, AChildKeepsItsNumberWhicheverParentSpawnsFirst) {
  EXPECT_EQ(threads.number_for_child(first), 1);
  ++first.children;
  EXPECT_EQ(threads.number_for_child(first), 2);
  EXPECT_EQ(threads.number_for_child(second), 3);
  threads.begin_execution();
  EXPECT_EQ(threads.find(1), nullptr);
  EXPECT_EQ(threads.number_for_child(threads.add(1)), 3);
  threads.begin_search();
  EXPECT_EQ(threads.number_for_child(second), 1);
}

TEST_F(ThreadTableTest, AJoinCanStepOnlyOnceItsThreadHasFinished) {
  first.pending = {.operand = second.number, .action = Action::join};
  first.next_kind = EventKind::join;
  EXPECT_FALSE(threads.can_step(first));
  second.status = Status::finished;
  EXPECT_TRUE(threads.can_step(first));
  EXPECT_FALSE(threads.can_step(second));
}

using OutcomeTest = TwoThreads;

TEST_F(OutcomeTest, KeepsTheFirstFailureWithTheEventsOfItsParties) {
  Outcome outcome(graph);
  store(second, new_location(), 1);
  outcome.fail({Verdict::assertion, "first", {{second.number, 0, "fails"}}});
  outcome.fail({Verdict::crash, "second"});
  outcome.abandon();
  EXPECT_EQ(outcome.ending(), Ending::failed);
  EXPECT_EQ(outcome.failure()->message, "first");
  EXPECT_EQ(outcome.failure()->rests_on.counts[second.number], 1);
  outcome.begin_execution();
  EXPECT_TRUE(outcome.is_running());
  EXPECT_FALSE(outcome.failure());
}

class StepRulesTest : public TwoThreads {
 protected:
  StepRules rules{graph, threads};
  const LocationId x = new_location();
  const LocationId y = new_location();
};

TEST_F(StepRulesTest, AnOldValueCanBeReadUntilTheThreadAcquiresANewerOne) {
  const EventId data = store(first, x, 1);
  const EventId flag = store(first, y, 1, Order::release);
  const Step stale{.thread = second.number, .link = kNone};
  read(second, Action::load, y, flag);
  want(second, Action::load, x);
  EXPECT_TRUE(rules.is_coherent(second, stale));
  read(second, Action::load, y, flag, Order::acquire);
  want(second, Action::load, x);
  EXPECT_FALSE(rules.is_coherent(second, stale));
  EXPECT_TRUE(rules.is_coherent(second, {.thread = second.number, .link = data}));
  EXPECT_FALSE(rules.is_coherent(second, {.thread = second.number, .link = flag}));
}

TEST_F(StepRulesTest, StoreBufferingBreaksTheSeqCstOrderOnlyIfTheLastLoadIsSeqCst) {
  store(first, x, 1, Order::seq_cst);
  read(first, Action::load, y, kNone, Order::seq_cst);
  store(second, y, 1, Order::seq_cst);
  const Step stale{.thread = second.number, .link = kNone};
  want(second, Action::load, x, Order::seq_cst);
  EXPECT_FALSE(rules.keeps_seq_cst(second, stale));
  want(second, Action::load, x, Order::acquire);
  EXPECT_TRUE(rules.keeps_seq_cst(second, stale));
  EXPECT_EQ(graph.size(), 3);
}

TEST_F(StepRulesTest, AFreeLockLeavesItsThreadMidUpdateAndAHeldOneBlocksIt) {
  rules.answer(first, read(first, Action::lock, x, kNone));
  EXPECT_EQ(first.status, Status::mid_update);
  EXPECT_EQ(first.next_kind, EventKind::update_write);
  push(first, kNone, first.update_value);
  rules.answer(second, read(second, Action::lock, x, graph.size() - 1));
  EXPECT_EQ(second.status, Status::blocked);
}

class MemoryTest : public TwoThreads {
 protected:
  void touch(const Thread& thread, Touch how) { memory.access(thread, {address, address + sizeof word}, how, 0); }
  void store_to_word(Thread& thread, Value value) {
    thread.pending = {.address = address, .action = Action::store, .size = sizeof word};
    thread.next_kind = EventKind::write;
    memory.locate(thread);
    const EventId newest = graph.write_at(thread.location, graph.newest_rank(thread.location));
    memory.access_atomically(thread, push(thread, newest, value));
  }

  Outcome outcome{graph};
  Memory memory{graph, threads, outcome};
  std::uint32_t word = 7;
  const Address address = address_of(&word);
};

TEST_F(MemoryTest, UnorderedAccessesRaceOnlyIfOneWrites) {
  touch(first, Touch::read);
  touch(second, Touch::read);
  EXPECT_TRUE(outcome.is_running());
  touch(second, Touch::write);
  ASSERT_TRUE(outcome.failure());
  EXPECT_EQ(outcome.failure()->verdict, Verdict::data_race);
}

TEST_F(MemoryTest, AnAtomicWriteRacesWithAPlainRead) {
  touch(first, Touch::read);
  store_to_word(second, 1);
  ASSERT_TRUE(outcome.failure());
  EXPECT_EQ(outcome.failure()->verdict, Verdict::data_race);
}

TEST_F(MemoryTest, AReleaseAndAnAcquireOrderAWriteButDoNotExcuseAUseAfterFree) {
  const LocationId flag = new_location();
  touch(first, Touch::write);
  read(second, Action::load, flag, store(first, flag, 1, Order::release), Order::acquire);
  memory.lifetimes().free({address, address + sizeof word}, memory.lifetimes().next_access(second, Touch::free, 0),
                          true);
  EXPECT_TRUE(outcome.is_running());
  touch(second, Touch::read);
  ASSERT_TRUE(outcome.failure());
  EXPECT_EQ(outcome.failure()->verdict, Verdict::use_after_free);
}

TEST_F(MemoryTest, AnAtomicOutsideTheBodyHoldsItsNewestValueUntilTheExecutionEnds) {
  store_to_word(first, 8);
  store_to_word(second, 9);
  EXPECT_TRUE(outcome.is_running());
  EXPECT_EQ(word, 9U);
  memory.end_execution();
  EXPECT_EQ(word, 7U);
}

class StuckJudgeTest : public TwoThreads {
 protected:
  /// The first thread holds the lock, and the second is blocked on it.
  StuckJudgeTest() {
    read(second, Action::lock, lock, store(first, lock, kExclusive));
    second.status = Status::blocked;
    first.status = Status::finished;
    first.holds.push_back({second.pending.address, false});
  }

  const StuckJudge judge{graph, threads};
  const LocationId lock = new_location();
};

TEST_F(StuckJudgeTest, WaitingForALockThatIsNeverReleasedIsADeadlock) {
  EXPECT_FALSE(judge.is_redundant());
  ASSERT_TRUE(judge.failure());
  EXPECT_EQ(judge.failure()->verdict, Verdict::deadlock);
  EXPECT_THAT(judge.failure()->parties,
              testing::ElementsAre(testing::Field(&Failure::Party::verb, "waits for thread 0 to unlock")));
}

TEST_F(StuckJudgeTest, WaitingForALockThatWasReleasedLaterIsRedundant) {
  store(first, lock, 0);
  EXPECT_TRUE(judge.is_redundant());
}

TEST_F(StuckJudgeTest, NothingIsWrongWhenEveryThreadHasFinished) {
  second.status = Status::finished;
  EXPECT_FALSE(judge.is_redundant());
  EXPECT_FALSE(judge.failure());
}

TEST(ShadowTest, RewindingBringsBackWhatWasOverwrittenAndForgetsWhatWasAdded) {
  constexpr Range kOld{0x1000, 0x1008};
  constexpr Range kNew{0x2000, 0x20000};
  const auto write_by = [](ThreadNumber thread) {
    return Access(thread, Touch::write, Access::Standing::no_event, 0, 0);
  };
  Shadow shadow;
  ASSERT_EQ(shadow.record(kOld, write_by(0), {}), nullptr);
  const Shadow::Mark mark = shadow.mark();
  for (int round = 0; round < 2; ++round) {
    ASSERT_EQ(shadow.record(kOld, write_by(1), {{1}}), nullptr);
    // kNew is large enough to make the shadow's table grow.
    ASSERT_EQ(shadow.record(kNew, write_by(static_cast<ThreadNumber>(round)), {}), nullptr);
    shadow.rewind(mark);
    const Access* const earlier = shadow.record(kOld, write_by(2), {});
    ASSERT_NE(earlier, nullptr);
    EXPECT_EQ(earlier->thread, 0);
  }
}

using TracerTest = TwoThreads;

TEST_F(TracerTest, AnAddressOnAStackPointsToWhereItsOwnerStood) {
  Tracer tracer;
  Heap heap;
  tracer.begin_execution(true);
  const TraceId owner = tracer.record(first, 0, heap, threads);
  const TraceId user = tracer.record(second, stack_of(first.number).end - 8, heap, threads);
  EXPECT_NE(owner, 0U);
  EXPECT_EQ(tracer.point(user).origin, owner);
  EXPECT_EQ(second.last_trace, user);
  EXPECT_FALSE(tracer.point(user).frames.empty());
}

class LoopProberTest : public testing::Test {
 protected:
  /// A fiber's addresses can be mapped only once in a process, so these tests share their thread.
  static ThreadTable& threads() {
    static ThreadTable table;
    return table;
  }

  void ask(Action action) {
    thread->pending = {.action = action};
    thread->fiber.suspend();
  }
  static void run_loop(void* argument) {
    LoopProberTest& test = *static_cast<LoopProberTest*>(argument);
    while (test.rounds != test.bound) {
      test.ask(Action::load);
      const Address counter = address_of(&test.rounds);
      if (test.prober.is_probing()) test.prober.note_access({counter, counter + sizeof test.rounds}, Touch::write);
      test.rounds += test.increment;
    }
    while (true) test.ask(Action::finish);
  }
  /// Runs the loop until it is seen to repeat, and probes it.
  Loop probe() {
    threads().begin_execution();
    thread = &threads().add(0);
    Fiber::enter_host();
    thread->fiber.restart(run_loop, this);
    while (true) {
      threads().resume(*thread);
      prober.note_arrival(*thread, Loop::unknown);
      if (prober.needs_probe(*thread)) break;
      thread->loop.complete({}, kNone);
    }
    const Loop verdict = prober.probe(*thread);
    Fiber::leave_host();
    return verdict;
  }

  Graph graph;
  Outcome outcome{graph};
  Heap heap;
  LoopProber prober{graph, threads(), heap, outcome};
  Thread* thread = nullptr;
  int rounds = 0;
  int increment = 1;
  int bound = -1;
};

TEST_F(LoopProberTest, ALoopThatEndsIsBoundedAndMustBeRunAgain) {
  bound = 1000;
  EXPECT_EQ(probe(), Loop::bounded);
  EXPECT_EQ(outcome.ending(), Ending::run_again);
}

TEST_F(LoopProberTest, ALoopThatChangesNothingSpins) {
  increment = 0;
  EXPECT_EQ(probe(), Loop::spins);
  EXPECT_EQ(thread->status, Status::spinning);
  EXPECT_FALSE(prober.cut_a_counting_spin());
}

TEST_F(LoopProberTest, ALoopThatOnlyCountsSpinsAndLosesTheProbesWrites) {
  EXPECT_EQ(probe(), Loop::spins);
  EXPECT_TRUE(prober.cut_a_counting_spin());
  EXPECT_EQ(rounds, 2);
}

}  // namespace
}  // namespace ringside::explorer
