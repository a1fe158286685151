#include "bench/hunt_bench.hpp"

#include <chrono>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "bench/program.hpp"
#include "support/shell.hpp"

namespace ringside::bench {
namespace {

constexpr int kSmallRuns = 1000;
constexpr int kHeavyRuns = 10;

struct Cost {
  double wall_seconds = 0;
  double cpu_seconds = 0;
};

Cost cost_of(const std::string& command) {
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  const Usage usage = Program({"bash", "-ec", command}).wait();
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), usage.cpu_seconds};
}

std::string subject(int holds) {
  return fmt::format("{} {}", support::shell_word(built_program("ringside-lock-loop")), holds);
}

std::string in_a_loop(int runs, int holds) {
  return fmt::format("for ((run = 0; run < {}; ++run)); do {}; done", runs, subject(holds));
}

std::string hunted(int runs, int holds, int jobs = 1) {
  return fmt::format("{} hunt --runs {} -j {} -- {}", support::shell_word(built_program("ringside")), runs, jobs,
                     subject(holds));
}

double cpu_ratio_of(const std::string& command, int runs) {
  return cost_of(fmt::format("{} hunt --runs {} -- {}", support::shell_word(built_program("ringside")), runs, command))
             .cpu_seconds /
         cost_of(fmt::format("for ((run = 0; run < {}; ++run)); do {}; done", runs, command)).cpu_seconds;
}

double cpu_ratio_of_calls(const char* way) {
  return cpu_ratio_of(fmt::format("{} {}", support::shell_word(built_program("ringside-call-loop")), way), 3);
}

/// Adds the time until the flaky test's rerun command is printed, and the time of the whole hunt.
void measure_suite(Scoreboard& board) {
  const std::string suite = support::shell_word(built_program("ringside-thousand-tests"));
  const std::string start = fmt::format("folder=$(mktemp -d); {} hunt --each -o $folder -- {} &>$folder/told & ",
                                        support::shell_word(built_program("ringside")), suite);
  const std::string until_told =
      start + "until grep -qs ' rerun ' $folder/told; do kill -0 $!; sleep 0.1; done; kill $!; wait; rm -r $folder";
  const std::string whole = start + "wait; grep -q '999 passed, 1 flaky' $folder/told; rm -r $folder";
  std::vector<double> told_ratios;
  std::vector<double> whole_ratios;
  for (int round = 0; round < 3; ++round) {
    // A plain run may happen to fail too.
    const double plain_seconds = cost_of(suite + " >/dev/null || true").wall_seconds;
    told_ratios.push_back(cost_of(until_told).wall_seconds / plain_seconds);
    whole_ratios.push_back(cost_of(whole).wall_seconds / plain_seconds);
  }
  board.add_figure("hunt_each_told_vs_suite", median(told_ratios), 20);
  board.add_figure("hunt_each_vs_suite", median(whole_ratios), std::nullopt);
}

std::string on_one_core(const std::string& command) { return "taskset -pc 0 $$; " + command; }

}  // namespace

void measure_hunt(Scoreboard& board) {
  constexpr int kFewHolds = 10;
  constexpr int kManyHolds = 500'000;
  std::vector<double> against_loop;
  std::vector<double> heavy;
  std::vector<double> atomics;
  std::vector<double> two_jobs;
  std::vector<double> by_short_cut;
  std::vector<double> by_trap;
  for (int round = 0; round < 11; ++round) {
    against_loop.push_back(cost_of(on_one_core(hunted(kSmallRuns, kFewHolds))).wall_seconds /
                           cost_of(on_one_core(in_a_loop(kSmallRuns, kFewHolds))).wall_seconds);
    heavy.push_back(cpu_ratio_of(subject(kManyHolds), kHeavyRuns));
    // On one core, or the plain threads would be slowed by fighting for the cache line.
    atomics.push_back(cpu_ratio_of("taskset -c 0 " + subject(kManyHolds) + " atomic", 4 * kHeavyRuns));
    by_short_cut.push_back(cpu_ratio_of_calls("direct"));
    by_trap.push_back(cpu_ratio_of_calls("stdio"));
    two_jobs.push_back(cost_of(hunted(2 * kSmallRuns, kFewHolds, 2)).wall_seconds /
                       cost_of(hunted(2 * kSmallRuns, kFewHolds)).wall_seconds);
  }
  board.add_figure("hunt_vs_shell_loop", median(against_loop), 1);
  board.add_figure("hunt_lock_heavy_cpu", median(heavy), 5);
  board.add_figure("hunt_atomics_heavy_cpu", median(atomics), 5);
  board.add_figure("hunt_system_calls_cpu", median(by_short_cut), 3);
  board.add_figure("hunt_trapped_calls_cpu", median(by_trap), std::nullopt);
  board.add_figure("hunt_2_jobs_vs_1", median(two_jobs), 1 / 1.8);
  measure_suite(board);
}

}  // namespace ringside::bench
