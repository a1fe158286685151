#include "bench/recorder_bench.hpp"

#include <string>
#include <vector>

#include <fmt/format.h>

#include "bench/program.hpp"
#include "formats/load.hpp"
#include "support/shell.hpp"

namespace ringside::bench {
namespace {

namespace fs = std::filesystem;

/// The CPU time of the server and of the recorder in `prefix`, if any, from their start until the recording is written.
double serving_seconds(const fs::path& scratch, const std::string& prefix) {
  const auto in_scratch = [&](const std::string& command) -> std::vector<std::string> {
    return {"sh", "-c", fmt::format("cd {} && exec {}", support::shell_word(scratch.string()), command)};
  };
  fs::remove(scratch / "socket");
  Program server(in_scratch(prefix + " memcached -u $(id -un) -t 4 -s socket"));
  Program(in_scratch(support::shell_word(built_program("ringside-memcached-load")) + " socket 10000")).wait();
  return server.stop().cpu_seconds;
}

}  // namespace

void measure_recorder(const fs::path& scratch, Scoreboard& board) {
  const std::string record = support::shell_word(built_program("ringside")) + " record -o run.ringside";
  std::vector<double> locks_only;
  std::vector<double> with_switches;
  for (int round = 0; round < 11; ++round) {
    locks_only.push_back(serving_seconds(scratch, record + " --no-switches --"));
    const double plain = serving_seconds(scratch, "");
    locks_only.back() /= plain;
    with_switches.push_back(serving_seconds(scratch, record + " --") / plain);
  }
  board.add_figure("memcached_cpu", median(with_switches), 1.1);
  board.add_figure("memcached_cpu_no_switches", median(locks_only), 1.1);
  const fs::path recording = scratch / "run.ringside";
  board.add_figure("recorded_bytes_per_event",
                   static_cast<double>(fs::file_size(recording)) / formats::load(recording).trace.events.size(), 8);
}

}  // namespace ringside::bench
