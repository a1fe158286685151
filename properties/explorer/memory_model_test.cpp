// The explorer against the brute-force model, on seeded random litmus programs.
#include <algorithm>
#include <iostream>
#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "models/rc11_model.hpp"
#include "scenarios/litmus.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"

namespace ringside::scenarios {
namespace {

using Kind = LitmusOperation::Kind;

class Programs {
 public:
  Programs() : random_(std::stoull(support::setting("RINGSIDE_SEED", "1"))) {
    std::cout << "seed " << support::setting("RINGSIDE_SEED", "1") << '\n';
  }

  static int count(int usual) { return usual * std::stoi(support::setting("RINGSIDE_EFFORT", "1")); }

  LitmusProgram next() {
    LitmusProgram program{.threads = std::vector<std::vector<LitmusOperation>>(2 + below(3)),
                          .locations = 2 + below(4) / 3};
    // Most of the subtlety is in programs that are nearly all seq_cst, or that order themselves with fences.
    const std::size_t seq_cst_in_eight = below(9);
    const std::size_t fence_in_eight = below(3) * 3;
    for (std::size_t operation = 6 + below(3); operation-- != 0;) {
      std::vector<LitmusOperation>& thread = program.threads[operation % program.threads.size()];
      if (!thread.empty() && below(8) < fence_in_eight)
        thread.push_back({.kind = Kind::fence, .order = order(6, {2, 3, 4})});
      thread.push_back(access(program, seq_cst_in_eight));
    }
    return program;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::memory_order order(std::size_t seq_cst_in_eight, const std::vector<int>& weaker) {
    return below(8) < seq_cst_in_eight ? std::memory_order_seq_cst
                                       : static_cast<std::memory_order>(weaker[below(weaker.size())]);
  }

  LitmusOperation access(LitmusProgram& program, std::size_t seq_cst_in_eight) {
    constexpr std::array kKinds{Kind::load,  Kind::load,  Kind::load,      Kind::load,     Kind::store, Kind::store,
                                Kind::store, Kind::store, Kind::fetch_add, Kind::exchange, Kind::cas};
    const Kind kind = kKinds[below(kKinds.size())];
    const std::vector<int> for_reads{0, 2};
    const std::vector<int> weaker =
        kind == Kind::load ? for_reads : (kind == Kind::store ? std::vector{0, 3} : std::vector{0, 2, 3, 4});
    return {kind,
            below(program.locations),
            kind == Kind::store ? 0 : program.registers++,
            static_cast<std::int64_t>(1 + below(2)),
            static_cast<std::int64_t>(below(3)),
            order(seq_cst_in_eight, weaker),
            order(seq_cst_in_eight, for_reads)};
  }

  std::mt19937_64 random_;
};

/// Saves the program as a line for `ringside-explore litmus`.
std::string saved(const LitmusProgram& program) {
  constexpr std::array kKinds{"load", "store", "fetch_add", "exchange", "cas", "fence"};
  constexpr std::array kOrders{"relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"};
  std::vector<std::string> threads;
  for (const std::vector<LitmusOperation>& thread : program.threads) {
    std::vector<std::string> operations;
    operations.reserve(thread.size());
    for (const LitmusOperation& operation : thread) {
      operations.push_back(fmt::format(
          R"({{"op":"{}","loc":"x{}","reg":"r{}","value":{},"expected":{},"order":"{}","failure_order":"{}"}})",
          kKinds.at(static_cast<int>(operation.kind)), operation.location, operation.target, operation.value,
          operation.expected, kOrders.at(static_cast<int>(operation.order)),
          kOrders.at(static_cast<int>(operation.failure_order))));
    }
    threads.push_back(fmt::format("[{}]", fmt::join(operations, ",")));
  }
  const std::filesystem::path path = support::failure_path("litmus.jsonl");
  support::write_file(path, [&](std::ostream& output) {
    output << fmt::format("{{\"name\":\"random\",\"threads\":[{}]}}\n", fmt::join(threads, ","));
  });
  return "ringside-explore litmus " + path.string();
}

TEST(MemoryModel, TheExhaustiveSearchSeesEachAllowedExecutionOnce) {
  Programs programs;
  for (int number = 0; number < Programs::count(600); ++number) {
    const LitmusProgram program = programs.next();
    const models::AllowedExecutions allowed = models::enumerate_rc11(program);
    std::set<LitmusOutcome> outcomes;
    const ExploreResult result = explore_litmus(program, outcomes);
    ASSERT_TRUE(result.exhaustive()) << result << saved(program);
    ASSERT_EQ(outcomes, allowed.outcomes) << saved(program);
    ASSERT_EQ(result.executions(), allowed.count) << saved(program);
  }
}

TEST(MemoryModel, TheRandomSearchSeesMostAllowedOutcomesAndNoOther) {
  Programs programs;
  std::size_t seen = 0;
  std::size_t possible = 0;
  for (int number = 0; number < Programs::count(40); ++number) {
    const LitmusProgram program = programs.next();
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
