// A failed iteration of a lock-free loop adds no execution, unless it could affect the result. Built with -O3.
#include <memory>
#include <set>
#include <utility>

#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

template <typename Body>
std::uint64_t executions_of(Body body) {
  const ExploreResult result = explore(body);
  EXPECT_TRUE(result.exhaustive()) << result;
  return result.executions();
}

template <typename Work>
void on_four_threads(const Work& work) {
  const std::jthread threads[]{std::jthread(work), std::jthread(work), std::jthread(work), std::jthread(work)};
}

TEST(FailedRounds, ASeqlocksReaderIsBeforeOrAfterTheWrite) {
  const auto body = [](bool is_fenced) {
    std::atomic<int> sequence{0};
    std::array<std::atomic<int>, 2> halves{};
    const auto read = [&] {
      while (true) {
        const int before = sequence.load(kAcquire);
        const int first = halves[0].load(kRelaxed);
        const int second = halves[1].load(kRelaxed);
        if (is_fenced) std::atomic_thread_fence(kAcquire);
        if (before % 2 == 0 && sequence.load(kRelaxed) == before) return require(first == second, "it is not torn");
      }
    };
    const std::jthread readers[]{std::jthread(read), std::jthread(read), std::jthread(read)};
    sequence.store(1, kRelaxed);
    std::atomic_thread_fence(kRelease);
    for (std::atomic<int>& half : halves) half.store(1, kRelaxed);
    sequence.store(2, kRelease);
  };
  EXPECT_EQ(executions_of([&] { body(true); }), 8U);
  EXPECT_TRUE(fails(Verdict::assertion, "it is not torn", [&] { body(false); }));
}

struct StackNode {
  StackNode* next = nullptr;
};

#ifndef __clang__  // clang gives the first attempt code of its own, so the thread never comes back to the same place.
TEST(FailedRounds, ACompareExchangeLoopHasOneExecutionForEachOrder) {
  EXPECT_EQ(executions_of([] {
              std::atomic<int> count{0};
              on_four_threads([&] {
                for (int seen = count.load(kRelaxed); !count.compare_exchange_weak(seen, seen + 1, kRelaxed);) {
                }
              });
            }),
            24U);
  EXPECT_EQ(executions_of([] {
              std::atomic<int> count{0};
              on_four_threads([&] {
                for (int seen = count.load(); !count.compare_exchange_strong(seen, seen + 1);) seen = count.load();
              });
            }),
            24U);
}

TEST(FailedRounds, SoHasAPushThatLinksItsNodeInEachAttempt) {
  EXPECT_EQ(executions_of([] {
              std::atomic<StackNode*> top{nullptr};
              on_four_threads([&] {
                StackNode* const node = std::make_unique<StackNode>().release();
                node->next = top.load(kRelaxed);
                while (!top.compare_exchange_weak(node->next, node, kRelease, kRelaxed)) {
                }
              });
              for (StackNode* node = top; node != nullptr;) node = std::unique_ptr<StackNode>(node)->next;
            }),
            24U);
}
#endif

[[gnu::noinline]] void count_attempt(int& attempts) { ++attempts; }

TEST(FailedRounds, WhatAnAttemptRemembersKeepsIt) {
  std::set<int> first_values;
  std::set<int> attempts;
  const auto beside_two_updates = [](const auto& update) {
    std::atomic<int> count{0};
    const std::jthread other([&] { ++count, ++count; });
    update(count);
  };
  executions_of([&] {
    beside_two_updates([&](std::atomic<int>& count) {
      const int first = count.load();
      int seen = first;
      while (!count.compare_exchange_strong(seen, seen + 10)) {
      }
      first_values.insert(10 * first + seen);
    });
  });
  executions_of([&] {
    beside_two_updates([&](std::atomic<int>& count) {
      const std::unique_ptr<int> made = std::make_unique<int>(0);
      int seen = count.load();
      do count_attempt(*made);
      while (!count.compare_exchange_strong(seen, seen + 10));
      attempts.insert(*made);
    });
  });
  EXPECT_EQ(first_values, (std::set{0, 1, 2, 11, 12, 22}));
  EXPECT_EQ(attempts, (std::set{1, 2, 3}));
}

volatile bool always_throws = true;

[[gnu::noinline]] void may_throw() {
  if (always_throws) throw std::exception();
}

/// With `kInHandler`, only a handler of an exception reads the result.
template <bool kInHandler>
[[gnu::noinline]] int stage_before_the_last(const std::atomic<int>& stage) {
  int before = 0;
  int seen = 0;
  do before = std::exchange(seen, stage.load());
  while (seen != 2);
  if (!kInHandler) return before;
  try {
    may_throw();
  } catch (const std::exception&) {
    return before;
  }
  return 0;
}

template <bool kInHandler>
void miss_a_stage() {
  std::atomic<int> stage{0};
  const std::jthread writer([&] { stage.store(1), stage.store(2); });
  require(stage_before_the_last<kInHandler>(stage) != 1, "it misses a stage");
}

TEST(FailedRounds, SoDoesARegisterThatIsReadAfterTheLoop) {
  EXPECT_TRUE(fails(Verdict::assertion, "it misses a stage", [] { miss_a_stage<false>(); }));
}

TEST(FailedRounds, SoDoesWhatOnlyAHandlerOfAnExceptionReads) {
  EXPECT_TRUE(fails(Verdict::assertion, "it misses a stage", [] { miss_a_stage<true>(); }));
}

TEST(FailedRounds, AFailedCompareExchangeThatIsWeakerThanTheLoadDoesNotStandInForIt) {
  EXPECT_TRUE(fails(Verdict::data_race, "failed_rounds_test.cpp", [] {
    std::atomic<int> state{0};
    volatile int payload = 0;
    const std::jthread writer([&] { payload = 1, state.fetch_add(1, kRelease); });
    int seen = state.load(kAcquire);
    while (!state.compare_exchange_strong(seen, seen + 2, kRelaxed)) {
    }
    if (seen == 1) require(payload == 1, "it is published");
  }));
}

// Only a failed attempt reads the other thread's node, and that thread frees it only once the reader has gone on.
void reclaim_after_both_have_left(std::memory_order leaving) {
  std::array<StackNode*, 3> nodes{};
  for (std::size_t index = 0; index < nodes.size(); ++index)
    nodes[index] = std::make_unique<StackNode>(index == 0 ? nullptr : nodes[index - 1]).release();
  const std::unique_ptr<StackNode> bottom(nodes[0]);
  std::atomic<StackNode*> top{nodes[2]};
  std::array<std::atomic<bool>, 2> has_left{};
  const auto pop = [&](int self) {
    StackNode* node = top.load(kRelaxed);
    while (!top.compare_exchange_strong(node, node->next, kRelaxed)) {
    }
    has_left[self].store(true, leaving);
    while (!has_left[1 - self].load(kAcquire)) {
    }
    std::default_delete<StackNode>()(node);
  };
  in_parallel([&] { pop(0); }, [&] { pop(1); });
}

TEST(FailedRounds, ARaceWithWhatFollowsTheLoopIsFound) {
  EXPECT_EQ(executions_of([] { reclaim_after_both_have_left(kRelease); }), 2U);
  EXPECT_TRUE(fails(Verdict::use_after_free, "frees", [] { reclaim_after_both_have_left(kRelaxed); }));
}

std::atomic<bool> may_go_on{false};
std::atomic<bool> has_gone_on{false};

/// Calls `work` in each failed round of a spin. The flags are relaxed, so it races with what follows let_it_go_on().
template <typename Work>
void spin_doing(const Work& work) {
  while (!may_go_on.load(kRelaxed)) work();
  has_gone_on.store(true, kRelaxed);
}

void let_it_go_on() {
  may_go_on.store(true, kRelaxed);
  while (!has_gone_on.load(kRelaxed)) {
  }
}

void read_plainly(const volatile int& data) { require(data != 2, "it is never 2"); }

TEST(FailedRounds, SoIsOneOnEitherThreadsStack) {
  EXPECT_TRUE(fails(Verdict::data_race, "failed_rounds_test.cpp", [] {
    volatile int data = 0;
    const std::jthread other([&] { spin_doing([&] { read_plainly(data); }); });
    let_it_go_on();
    data = 1;
  }));
  EXPECT_TRUE(fails(Verdict::data_race, "failed_rounds_test.cpp", [] {
    volatile int data = 0;
    const std::jthread other([&] {
      let_it_go_on();
      data = 1;
    });
    spin_doing([&] { read_plainly(data); });
  }));
  EXPECT_TRUE(fails(Verdict::data_race, "failed_rounds_test.cpp", [] {
    volatile int data = 0;
    const std::jthread other([&] { let_it_go_on(), read_plainly(data); });
    spin_doing([&] { data = 0; });
  }));
}

[[gnu::noinline]] std::jthread lend_a_local() {
  volatile int data = 0;
  std::jthread other([&] { spin_doing([&] { read_plainly(data); }); });
  let_it_go_on();
  return other;
}

TEST(FailedRounds, SoIsOneWithTheEndOfAScopeOrAnAtomicWrite) {
  EXPECT_TRUE(fails(Verdict::use_after_free, "failed_rounds_test.cpp", [] { lend_a_local(); }));
  EXPECT_TRUE(fails(Verdict::data_race, "failed_rounds_test.cpp", [] {
    const std::unique_ptr<int> data = std::make_unique<int>(0);
    const std::jthread other([&] { spin_doing([&] { read_plainly(*data); }); });
    let_it_go_on(), std::atomic_ref(*data).store(1);
  }));
}

TEST(FailedRounds, OneThatKeepsARecursiveLockIsNotIdle) {
  EXPECT_TRUE(fails(Verdict::deadlock, "to unlock", [] {
    std::recursive_mutex& mutex = *std::make_unique<std::recursive_mutex>().release();
    const std::jthread other([&] { may_go_on = true, mutex.lock(), mutex.unlock(); });
    for (mutex.lock(), mutex.lock(); !may_go_on;) mutex.lock();
    mutex.unlock(), mutex.unlock();
  }));
}

}  // namespace
}  // namespace ringside::scenarios
