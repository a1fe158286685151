#include "bench/explorer_bench.hpp"

#include <chrono>
#include <iostream>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "bench/program.hpp"

namespace ringside::bench {
namespace {

// Slightly fewer than the exhaustive search has, so that a run does exactly this many executions.
constexpr int kExecutions = 100'000;

std::vector<std::string> exploring(int executions) {
  return {built_program("ringside-explore"), "run", "ring-2-slots-2x2", "--executions", std::to_string(executions)};
}

double seconds_with_jobs(const char* jobs) {
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  Program({built_program("ringside-explore"), "run", "ring-1-slot-2x2", "-j", jobs}).wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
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

void measure_searches(Scoreboard& board) {
  constexpr int kRounds = 5;
  for (const char* const name : {"ticket-lock-6", "thread-pool", "hazard-stack"}) {
    const std::vector<std::string> words{built_program("ringside-explore"), "run", name};
    std::vector<double> seconds{Program(words, Program::Output::shown).wait().cpu_seconds};
    while (seconds.size() < kRounds) seconds.push_back(Program(words).wait().cpu_seconds);
    std::cout << fmt::format("It takes {:.3f} s.\n", median(seconds)) << std::flush;
  }
  std::vector<double> ratios;
  while (ratios.size() < kRounds) ratios.push_back(seconds_with_jobs("2") / seconds_with_jobs("1"));
  board.add_figure("explore_2_jobs_vs_1", median(ratios), 0.56);
}

double explorer_memory_growth() {
  constexpr int kFewer = kExecutions / 10;
  return static_cast<double>(Program(exploring(kExecutions)).wait().peak_kilobytes) /
         static_cast<double>(Program(exploring(kFewer)).wait().peak_kilobytes);
}

}  // namespace ringside::bench
