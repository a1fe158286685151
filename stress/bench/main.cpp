// ringside-bench FOLDER [--benchmark_filter=REGEX ...]: prints a table, and writes FOLDER/ratios.json.
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "bench/explorer_bench.hpp"
#include "bench/hunt_bench.hpp"
#include "bench/installed_bench.hpp"
#include "bench/recorder_bench.hpp"
#include "bench/replay_bench.hpp"
#include "bench/scoreboard.hpp"
#include "bench/streaming_bench.hpp"

namespace ringside::bench {
namespace {

int run(std::vector<char*> arguments) {
  std::vector<std::string> defaults{"--benchmark_repetitions=11", "--benchmark_min_time=0.15",
                                    "--benchmark_enable_random_interleaving=true"};
  for (std::string& flag : defaults) arguments.insert(arguments.begin() + 1, flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count != 2 || arguments[1][0] == '-')
    throw std::invalid_argument("usage: ringside-bench FOLDER [--benchmark_filter=REGEX]");
  const std::filesystem::path folder = arguments[1];
  const std::filesystem::path scratch = folder / "ringside-bench-logs";
  std::filesystem::remove_all(scratch);
  std::filesystem::create_directories(scratch);

  Scoreboard board;
  const auto is_chosen = [filter = benchmark::GetBenchmarkFilter()](std::string_view group) {
    return filter.empty() || filter == group;
  };
  if (is_chosen("memory")) {
    board.add_figure("explorer_memory_10x", explorer_memory_growth(), 1.1);
    board.add_figure("bytes_per_event_3m", peak_bytes_per_event(3'000'000, scratch), 64);
    board.add_figure("bytes_per_event_30m", peak_bytes_per_event(30'000'000, scratch), 5);
  }
  if (is_chosen("installed")) measure_installed(scratch, board);
  if (is_chosen("memcached")) measure_recorded_memcached(scratch, board);
  if (is_chosen("recorded")) measure_recorded_commands(scratch, board);
  if (is_chosen("hunt")) measure_hunt(board);
  if (is_chosen("searches")) measure_searches(board);
  register_replay_benchmarks(scratch);
  register_streaming_benchmark(scratch);
  register_explorer_benchmarks();
  benchmark::RunSpecifiedBenchmarks(&board);
  std::filesystem::remove_all(scratch);

  board.compare("scope_vs_floor_1t", "scope", "clock_floor", 1.1);
  board.compare("scope_vs_floor_2t", "scope_2t", "clock_floor_2t", 1.1);
  board.compare("visited_scope_vs_floor", "scope_visited", "clock_floor", 1.6);
  board.compare("streamed_scope_vs_floor", "scope_streamed", "clock_floor", std::nullopt);
  board.add_dropped_percent("streamed_dropped_percent", "scope_streamed");
  board.compare("mutex_vs_floor", "mutex_wrapped", "mutex_floor", 1.1);
  board.compare("lane_vs_ring_1t", "lane_record", "ring_claim", 0.5);
  board.compare("lane_vs_ring_2t", "lane_record_2t", "ring_claim_2t", 0.1);
  board.compare("lane_vs_moodycamel", "lane_round_trip", "moodycamel_round_trip", 0.5);
  board.compare("ring_vs_tbb_queue", "ring_claim", "tbb_queue_push", 0.7);
  board.compare("ticks_vs_division", "ticks_converter", "ticks_two_divisions", 0.6);
  board.compare("locks_vs_append", "lock_event", "vector_append", 1.5);
  board.compare("readers_8192_vs_4", "replay_8192_readers", "replay_4_readers", 2);
  board.compare("replay_vs_mawk", "replay_line", "mawk_line", 1);
  board.compare("exhaustive_vs_relacy", "explore_exhaustive", "relacy_iteration", 4);
  board.compare("random_vs_relacy", "explore_random", "relacy_iteration", 3);
  board.print(std::cout);
  board.write_ratios(folder / "ratios.json");
  return board.has_errors() ? 1 : 0;
}

}  // namespace
}  // namespace ringside::bench

int main(int argc, char** argv) {
  try {
    return ringside::bench::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "ringside-bench: " << error.what() << '\n';
    return 2;
  }
}
