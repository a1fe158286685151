#include "hunt/suites/test_order.hpp"

#include <condition_variable>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

/// CTest's own default.
constexpr std::chrono::seconds kDefaultTimeout{1500};

bool have_in_common(const std::set<std::string>& some, const std::set<std::string>& others) {
  return std::ranges::any_of(some, [&](const std::string& name) { return others.contains(name); });
}

bool sets_up_for(const Test& setup, const Test& test) {
  return have_in_common(setup.fixtures_setup, test.fixtures_required) ||
         have_in_common(setup.fixtures_setup, test.fixtures_cleanup);
}

bool cleans_up_after(const Test& cleanup, const Test& test) {
  return have_in_common(cleanup.fixtures_cleanup, test.fixtures_required) ||
         have_in_common(cleanup.fixtures_cleanup, test.fixtures_setup);
}

bool must_precede(const Test& earlier, const Test& later) {
  return &earlier != &later &&
         (later.depends.contains(earlier.name) || sets_up_for(earlier, later) || cleans_up_after(later, earlier));
}

bool has_relations(const Test& test) {
  return !test.depends.empty() || !test.fixtures_required.empty() || test.serves_a_fixture();
}

std::set<TestIndex> with_what_they_need(const Suite& suite, std::set<TestIndex> tests) {
  for (std::vector<TestIndex> unseen(tests.begin(), tests.end()); !unseen.empty();) {
    const Test& test = suite[unseen.back()];
    unseen.pop_back();
    for (TestIndex index = 0; has_relations(test) && index < suite.size(); ++index) {
      const Test& other = suite[index];
      // CTest lists a cleanup as depending on all users of its fixture.
      // That orders those tests, but does not require them.
      const bool is_needed = sets_up_for(other, test) || cleans_up_after(other, test) ||
                             (test.fixtures_cleanup.empty() && test.depends.contains(other.name));
      if (is_needed && !other.is_disabled && tests.insert(index).second) unseen.push_back(index);
    }
  }
  return tests;
}

class TestQueue {
 public:
  TestQueue(const Suite& suite, const std::set<TestIndex>& chosen, const TestActions& actions)
      : suite_(suite), chosen_(chosen), actions_(actions) {
    for (const TestIndex test : with_what_they_need(suite, chosen)) waiting_.push_back(test);
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty() && !error_) {
      auto next = std::ranges::find_if(waiting_, [&](TestIndex test) { return may_start(suite_[test]); });
      if (next == waiting_.end() && !running_.empty()) {
        finished_.wait(lock);
        continue;
      }
      if (next == waiting_.end()) next = waiting_.begin();  // The waiting tests form a dependency cycle.
      const TestIndex test = *next;
      running_.splice(running_.end(), waiting_, next);
      const std::optional<std::string> obstacle = obstacle_to(suite_[test]);
      lock.unlock();
      std::exception_ptr error;
      bool has_passed = false;
      try {
        has_passed = run(test, obstacle);
      } catch (const std::exception&) {
        error = std::current_exception();
      }
      lock.lock();
      if (error) error_ = error;
      if (!has_passed && !suite_[test].fixtures_setup.empty()) failed_setups_.push_back(test);
      running_.remove(test);
      finished_.notify_all();
    }
  }

  void throw_any_error() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  [[nodiscard]] bool may_start(const Test& test) const {
    const auto is_in_the_way = [&](TestIndex index) {
      const Test& other = suite_[index];
      return test.runs_serially || other.runs_serially || have_in_common(test.resource_locks, other.resource_locks) ||
             must_precede(other, test);
    };
    const auto comes_first = [&](TestIndex other) { return must_precede(suite_[other], test); };
    return std::ranges::none_of(running_, is_in_the_way) &&
           (!has_relations(test) || std::ranges::none_of(waiting_, comes_first));
  }

  [[nodiscard]] std::optional<std::string> obstacle_to(const Test& test) const {
    for (const TestIndex setup : failed_setups_) {
      if (have_in_common(suite_[setup].fixtures_setup, test.fixtures_required))
        return "the setup of its fixture failed: " + support::printable(suite_[setup].name);
    }
    for (const std::string& file : test.required_files) {
      if (std::error_code ignored; !std::filesystem::exists(std::filesystem::path(test.subject.folder) / file, ignored))
        return "its required file is missing: " + support::printable(file);
    }
    return test.subject.command.empty() ? std::optional("ctest cannot find its program") : std::nullopt;
  }

  [[nodiscard]] bool run(TestIndex test, const std::optional<std::string>& obstacle) const {
    if (obstacle && chosen_.contains(test)) actions_.refuse(test, *obstacle);
    if (obstacle) return false;
    return chosen_.contains(test) ? actions_.run(test)
                                  : run_test_plainly(suite_[test]).outcome.verdict == Verdict::passed;
  }

  const Suite& suite_;
  const std::set<TestIndex>& chosen_;
  const TestActions& actions_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::list<TestIndex> waiting_;
  std::list<TestIndex> running_;
  std::vector<TestIndex> failed_setups_;
  std::exception_ptr error_;
};

}  // namespace

void run_in_order(const Suite& suite, const std::set<TestIndex>& chosen, std::uint32_t jobs,
                  const TestActions& actions) {
  TestQueue queue(suite, chosen, actions);
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(jobs, chosen.size())) helpers.emplace_back([&] { queue.work(); });
    queue.work();
  }
  queue.throw_any_error();
}

PlainRun run_test_plainly(const Test& test) {
  const std::optional<SimulatedTime> timeout = test.subject.rules.timeout;
  // After Ctrl-C a cleanup must still run to its end, but any other test is stopped.
  const Budget until_interrupted(std::nullopt, false);
  return run_plainly(test.subject, StandardInput(false, {}),
                     {.limit = timeout ? std::chrono::ceil<std::chrono::seconds>(*timeout) : kDefaultTimeout,
                      .budget = test.fixtures_cleanup.empty() ? &until_interrupted : nullptr,
                      .leaves_descendants = true});
}

void renew_fixtures(const Suite& suite, const Test& test) {
  for (const auto serves : {cleans_up_after, sets_up_for}) {
    for (const Test& other : suite) {
      if (serves(other, test) && !other.is_disabled && !other.subject.command.empty()) run_test_plainly(other);
    }
  }
}

}  // namespace ringside::hunt
