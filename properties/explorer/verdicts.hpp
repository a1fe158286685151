#pragma once

#include <mutex>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {

inline constexpr ExploreOptions::Search kRandom = ExploreOptions::Search::random;

template <typename Printable>
std::string text_of(const Printable& result) {
  std::ostringstream text;
  text << result;
  return text.str();
}

template <typename Work>
auto with_lock(std::mutex& mutex, Work work) {
  const std::scoped_lock lock(mutex);
  return work();
}

inline ExploreOptions at_random(ExploreOptions options, std::uint64_t executions) {
  options.search = kRandom;
  options.max_executions = executions;
  return options;
}

/// The exhaustive search completes with no failure, and a random search finds none either.
template <typename Body>
testing::AssertionResult passes(Body body, const ExploreOptions& options = {}) {
  const ExploreResult whole = explore(body, options);
  if (!whole.exhaustive()) return testing::AssertionFailure() << whole;
  const ExploreResult sampled = explore(body, at_random(options, 100));
  return sampled.ok() ? testing::AssertionSuccess() : testing::AssertionFailure() << sampled;
}

/// The default search and a random one both give `verdict`, with a report that matches `words` and a schedule that
/// reproduces it.
template <typename Body>
testing::AssertionResult fails(Verdict verdict, const std::string& words, Body body, const ExploreOptions& given = {}) {
  for (const ExploreOptions& options : {given, at_random(given, 10'000)}) {
    const ExploreResult found = explore(body, options);
    if (found.verdict() != verdict || !testing::Value(text_of(found), testing::ContainsRegex(words)))
      return testing::AssertionFailure() << found;
    if (verdict == Verdict::error) continue;
    const ExploreResult again = explore(body, {.replay = found.schedule()});
    if (again.verdict() != verdict || again.executions() != 1) return testing::AssertionFailure() << found << again;
  }
  return testing::AssertionSuccess();
}

}  // namespace ringside::scenarios
