// Timeouts that fire only when every thread is stuck.
#include <semaphore.h>

#include <chrono>
#include <condition_variable>
#include <future>
#include <iostream>
#include <map>
#include <mutex>
#include <random>
#include <set>

#include "explorer/verdicts.hpp"
#include "models/effort.hpp"
#include "support/environment.hpp"

namespace ringside::scenarios {
namespace {

using namespace std::chrono_literals;

ExploreOptions only_when_stuck() { return {.timeouts_only_when_stuck = true}; }

void wait_in_each_way(bool is_answered) {
  std::timed_mutex busy;
  std::mutex mutex;
  std::condition_variable changed;
  bool is_ready = false;
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  std::jthread other([&] {
    if (!is_answered) return busy.lock();
    busy.lock(), busy.unlock();
    with_lock(mutex, [&] { is_ready = true; });
    changed.notify_one();
    promise.set_value();
  });
  if (!is_answered) other.join();
  require(std::unique_lock(busy, 1s).owns_lock() == is_answered, "the lock");
  std::unique_lock lock(mutex);
  require(changed.wait_for(lock, 1s, [&] { return is_ready; }) == is_answered, "the condition");
  require((future.wait_for(1s) == std::future_status::ready) == is_answered, "the future");
}

TEST(Timeouts, AWaitTimesOutOnlyIfNothingCanEndIt) {
  EXPECT_EQ(explore([] { wait_in_each_way(true); }).verdict(), Verdict::assertion);
  EXPECT_TRUE(passes([] { wait_in_each_way(true); }, only_when_stuck()));
  EXPECT_TRUE(passes([] { wait_in_each_way(false); }, only_when_stuck()));
}

TEST(Timeouts, AFailureAfterOneIsFoundAndReplayed) {
  EXPECT_TRUE(fails(
      Verdict::assertion, "times out, since no thread can go on",
      [] {
        std::mutex mutex;
        std::condition_variable changed;
        const std::jthread early([&] { changed.notify_one(); });
        std::unique_lock lock(mutex);
        require(changed.wait_for(lock, 1s) == std::cv_status::no_timeout, "it is woken");
      },
      only_when_stuck()));
}

TEST(Timeouts, APollThatNothingEndsIsStillAHang) {
  EXPECT_TRUE(fails(
      Verdict::endless_spin, "nothing can end the loop",
      [] {
        std::timed_mutex mutex;
        std::thread([&] { mutex.lock(); }).join();
        while (!mutex.try_lock_for(1ms)) continue;
      },
      only_when_stuck()));
}

/// Threads add and take tokens. A take waits for one, up to its own deadline.
struct TokenProgram {
  /// For each thread, the results of its takes as bits.
  using Outcome = std::array<unsigned, 3>;
  struct State {
    std::array<std::size_t, 3> next{};
    int tokens = 0;
    Outcome outcome{};
  };

  explicit TokenProgram(std::mt19937_64& random) {
    std::array<int, 6> seconds{1, 2, 3, 4, 5, 6};
    std::ranges::shuffle(seconds, random);
    for (std::size_t place = 0; place < seconds.size(); ++place) {
      if (random() % 5 != 0) threads[place / 2].push_back(random() % 3 == 0 ? 0 : seconds[place]);
    }
    for (std::vector<int>& thread : threads)
      std::ranges::stable_sort(thread, [](int one, int other) { return one != 0 && one < other; });
  }

  /// By brute force.
  void add_outcomes(const State& state, std::set<Outcome>& outcomes) const {
    const auto step = [&](std::size_t thread, int tokens, bool has_taken) {
      State later = state;
      later.tokens += tokens;
      later.outcome[thread] |= (has_taken ? 1U : 0U) << later.next[thread]++;
      add_outcomes(later, outcomes);
    };
    std::map<int, std::size_t> waiting;
    bool can_go_on = false;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      if (state.next[thread] == threads[thread].size()) continue;
      const int deadline = threads[thread][state.next[thread]];
      if (deadline != 0 && state.tokens == 0) {
        waiting[deadline] = thread;
      } else {
        can_go_on = true;
        step(thread, deadline == 0 ? 1 : -1, deadline != 0);
      }
    }
    if (can_go_on) return;
    if (waiting.empty()) return static_cast<void>(outcomes.insert(state.outcome));
    step(waiting.begin()->second, 0, false);
  }

  [[nodiscard]] Outcome run() const {
    sem_t tokens;
    sem_init(&tokens, 0, 0);
    const std::time_t start = std::time(nullptr);
    Outcome outcome{};
    const auto work = [&](std::size_t thread) {
      for (std::size_t place = 0; place < threads[thread].size(); ++place) {
        const timespec deadline{start + threads[thread][place], 0};
        if (threads[thread][place] == 0) sem_post(&tokens);
        if (threads[thread][place] != 0 && sem_timedwait(&tokens, &deadline) == 0) outcome[thread] |= 1U << place;
      }
    };
    in_parallel([&] { work(0); }, [&] { work(1); }, [&] { work(2); });
    return outcome;
  }

  std::array<std::vector<int>, 3> threads;  ///< The deadline of each take, or 0 to add a token.
};

TEST(Timeouts, TheOutcomesAreThoseOfBruteForce) {
  const std::uint64_t seed = std::stoull(support::setting("RINGSIDE_SEED", "1"));
  std::cout << "seed " << seed << '\n';
  std::mt19937_64 random(seed);
  for (int number = 0; number < models::with_effort(400); ++number) {
    const TokenProgram program(random);
    std::set<TokenProgram::Outcome> allowed;
    program.add_outcomes({}, allowed);
    for (const std::optional<std::uint32_t> preemptions : {std::optional<std::uint32_t>(), {9}}) {
      std::set<TokenProgram::Outcome> seen;
      ASSERT_TRUE(explore([&] { seen.insert(program.run()); },
                          {.max_preemptions = preemptions, .timeouts_only_when_stuck = true})
                      .ok());
      ASSERT_EQ(seen, allowed) << "case " << number << ": " << testing::PrintToString(program.threads);
    }
  }
}

}  // namespace
}  // namespace ringside::scenarios
