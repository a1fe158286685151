#include "bench/replay_bench.hpp"

#include <array>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <fmt/os.h>

#include "bench/program.hpp"

namespace ringside::bench {
namespace {

namespace fs = std::filesystem;
using Writer = std::function<void(fmt::ostream&)>;

constexpr std::uint64_t kLines = 3'000'000;

/// 32 threads on 16 locks in random order, so that no branch predictor learns the next line.
void write_mixed_log(fmt::ostream& output, std::uint64_t lines) {
  std::mt19937_64 random(1);
  std::array<std::optional<std::uint64_t>, 32> wanted;
  std::array<std::optional<std::uint64_t>, 16> owners;
  for (std::uint64_t time = 0; lines != 0; time += random() % 200) {
    const std::uint64_t thread = random() % wanted.size();
    const bool was_idle = !wanted[thread];
    const std::uint64_t lock = wanted[thread].value_or(random() % owners.size());
    const bool releases = owners[lock] == thread;
    if (!was_idle && owners[lock] && !releases) continue;
    wanted[thread] = releases ? std::nullopt : std::optional(lock);
    if (!was_idle) owners[lock] = releases ? std::nullopt : std::optional(thread);
    output.print("{} worker-{} {} lock{}\n", time, thread, was_idle ? "wait" : (releases ? "release" : "obtain"), lock);
    --lines;
  }
}

/// All the readers hold the lock, and in turn each lets go and takes it again.
void write_readers_log(fmt::ostream& output, std::uint64_t readers) {
  for (std::uint64_t line = 0; line < kLines; ++line) {
    const bool releases = line >= readers && line % 2 == 0;
    output.print("{} reader-{:04} {}_shared cache\n", line * 20, (line < readers ? line : line / 2) % readers,
                 releases ? "release" : "obtain");
  }
}

std::string written(const fs::path& path, const Writer& write) {
  if (!fs::exists(path)) {
    fmt::ostream output = fmt::output_file(path.string());
    write(output);
  }
  return path.string();
}

/// Measures CPU time, so that a program gains nothing by using more threads than its rival.
void register_program(const char* name, const std::vector<std::string>& command, const fs::path& log,
                      const Writer& write) {
  benchmark::RegisterBenchmark(name,
                               [=](benchmark::State& state) {
                                 std::vector<std::string> words = command;
                                 words.push_back(written(log, write));
                                 for ([[maybe_unused]] const auto round : state)
                                   state.SetIterationTime(Program(words).wait().cpu_seconds);
                                 state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kLines));
                               })
      ->UseManualTime()
      ->Iterations(1);
}

}  // namespace

void register_replay_benchmarks(const fs::path& scratch) {
  const std::vector<std::string> replay{built_program("ringside"), "replay"};
  const Writer mixed = [](fmt::ostream& output) { write_mixed_log(output, kLines); };
  register_program("replay_line", replay, scratch / "mixed.replay", mixed);
  register_program("mawk_line", {"mawk", "{ n[$2] += $1 }"}, scratch / "mixed.replay", mixed);
  register_program("replay_4_readers", replay, scratch / "few.replay",
                   [](fmt::ostream& output) { write_readers_log(output, 4); });
  register_program("replay_8192_readers", replay, scratch / "many.replay",
                   [](fmt::ostream& output) { write_readers_log(output, 8192); });
}

double peak_bytes_per_event(std::uint64_t events, const fs::path& scratch) {
  const std::string log =
      written(scratch / "memory.replay", [&](fmt::ostream& output) { write_mixed_log(output, events); });
  const long kilobytes = Program({built_program("ringside"), "replay", log}).wait().peak_kilobytes;
  fs::remove(log);
  return static_cast<double>(kilobytes) * 1024 / static_cast<double>(events);
}

}  // namespace ringside::bench
