// The scheduler and its strategies, with no system call: the test plays every thread itself.
#include "hunt/runtime/scheduler/scheduler.hpp"

#include <gmock/gmock.h>

#include "hunt/runtime/strategy/strategies.hpp"

namespace ringside::hunt {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// A fake host that parks no thread. A context switch only sets `running`, and the test then acts as that thread.
class Stage final : public Host {
 public:
  explicit Stage(std::size_t threads, std::optional<Plan> plan = {}, std::vector<Turn> turns = {}) {
    region.orders.conditions = {.max_steps = 1'000'000, .fast_forward_after = 10'000, .max_delay = 100ms};
    region.orders.plan = plan;
    region.turns.assign(turns);
    strategies.emplace(region, shared.roster, coverage, shared.strategies).start();
    scheduler.emplace(region, shared.roster, shared.scheduler, coverage, strategies->chosen(), *this);
    for (Thread& thread : std::span(shared.threads).first(threads)) {
      thread.stack_top = address_of(frame_.data());
      scheduler->admit(thread);
    }
  }

  void step(Operation operation = Operation::lock) {
    scheduler->step(*running, operation, 1, {frame_.data()}, operation == Operation::yield);
  }
  Woken block(const Wait& wait) { return scheduler->block(*running, wait); }
  [[nodiscard]] std::uint32_t number() const { return raw(running->number); }

  void switch_threads(Thread& /*running*/, Thread& next) noexcept override { running = &next; }
  SimulatedTime fire_timers() noexcept override {
    if (timer <= scheduler->now()) timer = kNever;
    return timer;
  }
  void poll_waits() noexcept override {}
  void await_deliveries(SimulatedTime /*jump*/) noexcept override {}
  Note& take_note(Note::Kind /*kind*/) noexcept override { return note_; }
  Place place_of(std::uintptr_t /*address*/) noexcept override { return {}; }
  bool is_suppressed(std::span<const std::uintptr_t> /*earlier*/, std::span<const std::uintptr_t> /*later*/,
                     std::uintptr_t /*address*/) noexcept override {
    return false;
  }
  void end_run(Verdict verdict) noexcept override { std::exit(raw(verdict)); }
  void give_up(std::string_view /*reason*/) noexcept override { std::abort(); }

  struct Shared {
    Roster roster;
    Scheduler::State scheduler;
    Coverage::State coverage;
    Strategies::State strategies;
    std::array<Thread, 4> threads;
  };

  // calloc, because its zero pages take no memory until they are touched.
  std::unique_ptr<Region, void (*)(void*)> memory{static_cast<Region*>(std::calloc(1, sizeof(Region))), std::free};
  Region& region = *memory;
  Shared shared{};
  Coverage coverage{region.findings, shared.coverage};
  std::optional<Strategies> strategies;
  std::optional<Scheduler> scheduler;
  Thread* running = shared.threads.data();
  SimulatedTime timer = kNever;

 private:
  std::array<std::uintptr_t, 2> frame_{};
  Note note_;
};

std::vector<std::uint32_t> order_of(Stage& stage, int steps) {
  std::vector<std::uint32_t> order;
  while (std::ssize(order) < steps) stage.step(), order.push_back(stage.number());
  return order;
}

TEST(Scheduler, TimeJumpsToTheEarliestDeadlineOnlyWhenNoThreadCanRun) {
  Stage stage(2);
  stage.block({.deadline = 2h});
  EXPECT_EQ(stage.number(), 1);
  EXPECT_LT(stage.scheduler->now(), 1ms);
  EXPECT_EQ(stage.block({.deadline = 1h}), Woken::timed_out);
  EXPECT_EQ(stage.scheduler->now(), 1h + wake_up_time(stage.scheduler->conditions()));
  EXPECT_TRUE(stage.shared.threads[0].is_blocked);
  EXPECT_EQ(stage.running->cpu_time, 0ns);
}

TEST(Scheduler, AWakeTakesTheOldestWaitersOfItsObjectAndBitset) {
  Stage stage(4);
  const std::array<int, 2> words{};
  stage.block({.object = words.data(), .bitset = 2});
  stage.block({.object = words.data()});
  stage.block({.object = words.data()});
  const auto blocked = [&] {
    return std::array{stage.shared.threads[0].is_blocked, stage.shared.threads[1].is_blocked,
                      stage.shared.threads[2].is_blocked};
  };
  EXPECT_EQ(stage.scheduler->wake(*stage.running, {&words[1]}), 0);
  EXPECT_EQ(stage.scheduler->wake(*stage.running, {words.data(), 1, 1}), 1);
  EXPECT_THAT(blocked(), ElementsAre(true, false, true));
  EXPECT_EQ(stage.scheduler->requeue(*stage.running, words.data(), &words[1], 1), 1);
  EXPECT_EQ(stage.scheduler->wake(*stage.running, {&words[1]}), 1);
  EXPECT_THAT(blocked(), ElementsAre(false, false, true));
}

TEST(Scheduler, EndsTheRunAtADeadlockAndAtTheLimitOfSteps) {
  EXPECT_EXIT(Stage(1).block({}), testing::ExitedWithCode(raw(Verdict::deadlock)), "");
  Stage stage(1);
  EXPECT_EXIT(order_of(stage, 2'000'000), testing::ExitedWithCode(raw(Verdict::hang)), "");
}

TEST(Scheduler, ABusyThreadEndsAShortWaitAndNoLongOne) {
  for (const SimulatedTime deadline : {SimulatedTime(5ms), SimulatedTime(1h)}) {
    Stage stage(2);
    stage.block({.deadline = deadline});
    order_of(stage, 9000);
    EXPECT_FALSE(stage.scheduler->outcome.was_fast_forwarded);
    order_of(stage, 2000);
    EXPECT_EQ(stage.scheduler->outcome.was_fast_forwarded, deadline == 5ms);
    EXPECT_EQ(stage.shared.threads[0].is_blocked, deadline == 1h);
  }
}

TEST(Scheduler, OnlyATimerWithinTheLimitOfDelayCanOvertakeAStep) {
  for (const SimulatedTime due : {SimulatedTime(50ms), SimulatedTime(200ms)}) {
    Stage stage(1, Plan{.seed = 1, .delay_odds = 1});
    stage.scheduler->expect_timer(stage.timer = due);
    order_of(stage, 2);
    EXPECT_EQ(stage.timer == kNever, due < 100ms);
  }
}

class EachStyle : public testing::TestWithParam<Plan::Style> {};

TEST_P(EachStyle, FollowingRepeatsWhatTheSearchChose) {
  std::set<std::vector<std::uint32_t>> orders;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Stage search(3, Plan{.seed = seed, .style = GetParam(), .drop_odds = 4});
    const std::vector<std::uint32_t> order = order_of(search, 50);
    std::vector<Turn> turns(search.region.findings.turns.all().begin(), search.region.findings.turns.all().end());
    turns.push_back(search.shared.roster.turn);
    Stage rerun(3, {}, turns);
    EXPECT_EQ(order_of(rerun, 50), order) << "seed " << seed;
    EXPECT_EQ(rerun.scheduler->outcome.divergence_step, 0);
    orders.insert(order);
  }
  EXPECT_GT(orders.size(), 10);
}

TEST_P(EachStyle, NoThreadStarves) {
  Stage stage(4, Plan{.seed = 1, .style = GetParam(), .hold_odds = 1});
  order_of(stage, 200'000);
  for (const Thread& thread : stage.shared.threads) EXPECT_GT(thread.steps, 1000);
}

INSTANTIATE_TEST_SUITE_P(Search, EachStyle,
                         testing::Values(Plan::Style::events, Plan::Style::threads, Plan::Style::sites));

TEST(Following, SkipsATurnThatDoesNotFitAndSaysWhere) {
  Stage stage(2, {},
              {{ThreadNumber{0}, 2, Operation::lock, Ending::preempted},
               {ThreadNumber{7}, 1},
               {ThreadNumber{1}, 9, Operation::lock, Ending::last}});
  EXPECT_THAT(order_of(stage, 3), ElementsAre(0, 1, 1));
  EXPECT_EQ(stage.scheduler->outcome.divergence_step, 2);
}

}  // namespace
}  // namespace ringside::hunt
