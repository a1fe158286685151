#include "bench/installed_bench.hpp"

#include <fstream>

#include "bench/program.hpp"

namespace ringside::bench {

void measure_installed(const std::filesystem::path& scratch, Scoreboard& board) {
  const std::filesystem::path prefix = std::filesystem::absolute(scratch / "prefix");
  const std::filesystem::path build = scratch / "installed";
  Program({"cmake", "--install", built_program(".."), "--prefix", prefix}).wait();
  Program({"cmake", "-S", RINGSIDE_INSTALLED_PROJECT, "-B", build, "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
           "-DCMAKE_PREFIX_PATH=" + prefix.string()})
      .wait();
  Program({"cmake", "--build", build}).wait();
  Program({"sh", "-c", R"("$0"/scope_loop >"$0"/figures)", build}).wait();
  std::ifstream figures(build / "figures");
  const auto add_next = [&](const std::string& key, std::optional<double> target) {
    double value = 0;
    figures >> value;
    board.add_figure(key, value, target);
  };
  add_next("installed_scope_vs_floor", 1.1);
  add_next("installed_scope_vs_floor_fastest", 1.1);
  add_next("scope_instructions", std::nullopt);
  add_next("floor_instructions", std::nullopt);
}

}  // namespace ringside::bench
