#include "bench/recorder_bench.hpp"

#include <functional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "bench/program.hpp"
#include "formats/load.hpp"
#include "support/shell.hpp"

namespace ringside::bench {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> in_folder(const fs::path& folder, const std::string& command) {
  return {"sh", "-c", fmt::format("cd {} && exec {}", support::shell_word(folder.string()), command)};
}

/// `seconds(prefix)` is the CPU time of a program and of the recorder in `prefix`, if any, until the recording is
/// written.
void compare_recorded(const std::string& key, std::optional<double> target_without_switches, Scoreboard& board,
                      const std::function<double(const std::string& prefix)>& seconds) {
  const std::string record = support::shell_word(built_program("ringside")) + " record -o run.ringside";
  std::vector<double> locks_only;
  std::vector<double> with_switches;
  for (int round = 0; round < 11; ++round) {
    locks_only.push_back(seconds(record + " --no-switches --"));
    const double plain = seconds("");
    locks_only.back() /= plain;
    with_switches.push_back(seconds(record + " --") / plain);
  }
  board.add_figure(key, median(with_switches), std::nullopt);
  board.add_figure(key + "_no_switches", median(locks_only), target_without_switches);
}

}  // namespace

void measure_recorded_commands(const fs::path& scratch, Scoreboard& board) {
  const auto compare = [&](const std::string& key, const std::string& command) {
    compare_recorded(key, std::nullopt, board, [&](const std::string& prefix) {
      return Program(in_folder(scratch, fmt::format("{} {} 2>/dev/null", prefix, command))).wait().cpu_seconds;
    });
  };
  compare("db_bench_cpu",
          "db_bench --db=db --benchmarks=fillrandom,readrandom --threads=4 --num=50000 --compression_type=none");
  compare("lock_loop_cpu", support::shell_word(built_program("ringside-lock-loop")) + " 2000000");
}

void measure_recorded_memcached(const fs::path& scratch, Scoreboard& board) {
  compare_recorded("memcached_cpu", 1.15, board, [&](const std::string& prefix) {
    fs::remove(scratch / "socket");
    Program server(in_folder(scratch, prefix + " memcached -u $(id -un) -t 4 -s socket"));
    Program(in_folder(scratch, support::shell_word(built_program("ringside-memcached-load")) + " socket 10000")).wait();
    return server.stop().cpu_seconds;
  });
  const fs::path recording = scratch / "run.ringside";
  board.add_figure("recorded_bytes_per_event",
                   static_cast<double>(fs::file_size(recording)) / formats::load(recording).trace.events.size(), 8);
}

}  // namespace ringside::bench
