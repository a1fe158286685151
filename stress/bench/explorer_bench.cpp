#include "bench/explorer_bench.hpp"

#include <benchmark/benchmark.h>

#include "bench/program.hpp"

namespace ringside::bench {
namespace {

// Just short of the whole exhaustive search, so that the count is known beforehand.
constexpr int kExecutions = 100'000;

std::vector<std::string> exploring(int executions) {
  return {built_program("ringside-explore"), "run", "ring-2-slots-2x2", "--executions", std::to_string(executions)};
}

void register_program(const char* name, const std::vector<std::string>& words) {
  benchmark::RegisterBenchmark(name,
                               [=](benchmark::State& state) {
                                 for ([[maybe_unused]] const auto round : state) Program(words).wait();
                                 state.SetItemsProcessed(state.iterations() * kExecutions);
                               })
      ->UseRealTime()
      ->Iterations(1);
}

}  // namespace

void register_explorer_benchmarks() {
  std::vector<std::string> words = exploring(kExecutions);
  register_program("explore_exhaustive", words);
  words.emplace_back("--random");
  register_program("explore_random", words);
  register_program("relacy_iteration", {built_program("ringside-relacy-ring"), std::to_string(kExecutions)});
}

double explorer_memory_growth() {
  constexpr int kFewer = kExecutions / 10;
  return static_cast<double>(Program(exploring(kExecutions)).wait().peak_kilobytes) /
         static_cast<double>(Program(exploring(kFewer)).wait().peak_kilobytes);
}

}  // namespace ringside::bench
