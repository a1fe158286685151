// Runs some of a suite's tests as CTest would: after what they depend on, between their fixtures' setup and cleanup,
// and never two at a time that share a resource lock.
#pragma once

#include <functional>
#include <set>

#include "hunt/search/plain_run.hpp"
#include "hunt/suites/test.hpp"

namespace ringside::hunt {

/// A test's index in its suite.
using TestIndex = std::size_t;

struct TestActions {
  /// For each chosen test. It may be called on several threads at once, and returns whether the test passed.
  std::function<bool(TestIndex test)> run;
  /// For a chosen test that cannot be run.
  std::function<void(TestIndex test, const std::string& reason)> refuse;
};

/// Tests that are not chosen, but that a chosen test needs, are run without the hunt.
void run_in_order(const Suite& suite, const std::set<TestIndex>& chosen, std::uint32_t jobs,
                  const TestActions& actions);

/// Runs the test once without the hunt, as CTest would.
PlainRun run_test_plainly(const Test& test);
/// Cleans up the fixtures that this test requires, and sets them up again.
void renew_fixtures(const Suite& suite, const Test& test);

}  // namespace ringside::hunt
