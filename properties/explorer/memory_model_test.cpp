// The explorer against the brute-force model, on seeded random litmus programs.
#include <algorithm>
#include <iostream>

#include <gtest/gtest.h>

#include "models/effort.hpp"
#include "models/random_litmus.hpp"
#include "models/rc11_model.hpp"
#include "scenarios/litmus.hpp"
#include "scenarios/scenarios.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"

namespace ringside::scenarios {
namespace {

using Kind = LitmusOperation::Kind;
using Theme = models::RandomLitmus::Theme;

models::RandomLitmus seeded_programs() {
  const std::string seed = support::setting("RINGSIDE_SEED", "1");
  std::cout << "seed " << seed << '\n';
  return models::RandomLitmus(std::stoull(seed));
}

using models::with_effort;

/// Saves the program, and returns the command that runs it.
std::string saved(const LitmusProgram& program) {
  const std::filesystem::path path = support::failure_path("litmus.jsonl");
  support::write_file(path, [&](std::ostream& output) { output << json_of(program); });
  return "ringside-explore litmus " + path.string();
}

bool allows(const models::AllowedExecutions& allowed, Verdict verdict) {
  if (verdict == Verdict::data_race) return allowed.can_race;
  if (verdict == Verdict::deadlock || verdict == Verdict::endless_spin) return allowed.can_hang;
  return verdict == Verdict::passed && !allowed.can_race && !allowed.can_hang;
}

void compare_with_brute_force(Theme theme) {
  models::RandomLitmus programs = seeded_programs();
  const int count = with_effort(150);
  int passed = 0;
  for (int number = 0; number < count; ++number) {
    const LitmusProgram program = programs.with(theme);
    const models::AllowedExecutions allowed = models::enumerate_rc11(program);
    // A bound of 30 preemptions excludes no execution. That search is slow for three threads, so only some get it.
    for (const std::optional<std::uint32_t> bound : {std::optional<std::uint32_t>(), std::optional(30U)}) {
      if (bound && program.threads.size() != 2 && number % 8 != 0) continue;
      std::set<LitmusOutcome> outcomes;
      const ExploreResult result =
          explore_litmus(program, outcomes, {.spurious_failures = 0, .max_preemptions = bound});
      ASSERT_TRUE(allows(allowed, result.verdict())) << result << saved(program);
      if (!result.ok()) continue;
      passed += result.exhaustive() ? 1 : 0;
      ASSERT_EQ(result.exhaustive(), !bound) << result << saved(program);
      ASSERT_EQ(outcomes, allowed.outcomes) << result << saved(program);
    }
  }
  // Passing and failing programs must both be common, or the comparison shows little.
  EXPECT_GT(passed, count / 10);
  EXPECT_LT(passed, count - count / 20);
}

TEST(MemoryModel, LoopsKeepEveryOutcomeHangAndRace) { compare_with_brute_force(Theme::loops); }
TEST(MemoryModel, RetriesKeepEveryOutcomeAndRace) { compare_with_brute_force(Theme::retries); }
TEST(MemoryModel, LocksKeepEveryOutcomeHangAndRace) { compare_with_brute_force(Theme::locks); }
TEST(MemoryModel, ConditionVariablesKeepEveryOutcomeHangAndRace) { compare_with_brute_force(Theme::conditions); }
TEST(MemoryModel, FutexesKeepEveryOutcomeHangAndRace) { compare_with_brute_force(Theme::futexes); }

/// Sorts the registers of the symmetric threads, so that outcomes that differ only by a swap of those are equal.
std::set<LitmusOutcome> with_twins_sorted(const LitmusProgram& program, const std::set<LitmusOutcome>& outcomes) {
  const std::ptrdiff_t each = std::ranges::count_if(program.threads[0], &LitmusOperation::fills_register);
  std::set<LitmusOutcome> sorted;
  for (LitmusOutcome outcome : outcomes) {
    std::multiset<LitmusOutcome> twins;
    for (auto first = outcome.begin(); twins.size() < program.twins; first += each) twins.emplace(first, first + each);
    auto place = outcome.begin();
    for (const LitmusOutcome& registers : twins) place = std::ranges::copy(registers, place).out;
    sorted.insert(outcome);
  }
  return sorted;
}

TEST(MemoryModel, SymmetricThreadsKeepEveryOutcomeButForTheirOrder) {
  models::RandomLitmus programs = seeded_programs();
  int reduced = 0;
  for (int number = 0; number < with_effort(120); ++number) {
    const LitmusProgram program = programs.with_twins(static_cast<Theme>(number % 3));
    const models::AllowedExecutions allowed = models::enumerate_rc11(program);
    std::set<LitmusOutcome> outcomes;
    const ExploreResult result = explore_litmus(program, outcomes, {.spurious_failures = 0});
    ASSERT_TRUE(allows(allowed, result.verdict())) << result << saved(program);
    if (!result.ok()) continue;
    ASSERT_EQ(with_twins_sorted(program, outcomes), with_twins_sorted(program, allowed.outcomes)) << saved(program);
    reduced += outcomes != allowed.outcomes ? 1 : 0;
  }
  EXPECT_GT(reduced, 0);
}

TEST(MemoryModel, TheExhaustiveSearchSeesEachAllowedExecutionOnce) {
  models::RandomLitmus programs = seeded_programs();
  for (int number = 0; number < with_effort(600); ++number) {
    const LitmusProgram program = programs.straight_line();
    const models::AllowedExecutions allowed = models::enumerate_rc11(program);
    std::set<LitmusOutcome> outcomes;
    const ExploreResult result = explore_litmus(program, outcomes);
    ASSERT_TRUE(result.exhaustive()) << result << saved(program);
    ASSERT_EQ(outcomes, allowed.outcomes) << saved(program);
    ASSERT_EQ(result.executions(), allowed.count) << saved(program);
  }
}

TEST(MemoryModel, TheRandomSearchSeesMostAllowedOutcomesAndNoOther) {
  models::RandomLitmus programs = seeded_programs();
  std::size_t seen = 0;
  std::size_t possible = 0;
  for (int number = 0; number < with_effort(40); ++number) {
    const LitmusProgram program = programs.straight_line();
    const std::set<LitmusOutcome> allowed = models::enumerate_rc11(program).outcomes;
    std::set<LitmusOutcome> outcomes;
    ASSERT_TRUE(
        explore_litmus(program, outcomes, {.search = ExploreOptions::Search::random, .max_executions = 2000}).ok());
    ASSERT_TRUE(std::ranges::includes(allowed, outcomes)) << saved(program);
    seen += outcomes.size();
    possible += allowed.size();
  }
  EXPECT_GE(seen * 10, possible * 9) << seen << " of " << possible;
}

TEST(MemoryModel, ShardsPartitionTheSearch) {
  const LitmusOperation add{.kind = Kind::fetch_add, .value = 1};
  LitmusProgram program{.registers = 9, .locations = 1};
  for (std::size_t first = 0; first < 9; first += 3) {
    std::vector<LitmusOperation>& thread = program.threads.emplace_back(3, add);
    for (std::size_t place = 0; place < 3; ++place) thread[place].target = first + place;
    thread.insert(thread.begin(), {.kind = Kind::load, .target = first});
  }
  std::set<LitmusOutcome> whole;
  std::set<LitmusOutcome> parts;
  const std::uint64_t all = explore_litmus(program, whole).executions();
  std::uint64_t executions = 0;
  for (std::uint32_t index = 1; index <= 3; ++index) {
    const ExploreResult part = explore_litmus(program, parts, {.shard = {{index, 3}}});
    EXPECT_TRUE(part.ok() && !part.exhaustive()) << part;
    EXPECT_GT(part.executions(), all / 10);
    executions += part.executions();
  }
  EXPECT_EQ(whole.size(), 1680U);  // 9! / 3!^3
  EXPECT_EQ(parts, whole);
  EXPECT_EQ(executions, all);
}

}  // namespace
}  // namespace ringside::scenarios
