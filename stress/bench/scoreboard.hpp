// Turns timings into the ratios that the project is held to.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

namespace ringside::bench {

/// A benchmark sets this counter, from 0 to 1, to say how much its threads ran at the same time.
inline constexpr const char* kOverlap = "overlap";
/// Set by a benchmark whose second thread is its own, and is not timed.
inline constexpr const char* kHasHelper = "helper";

/// Keeps every round's cost of one item, and compares medians.
class Scoreboard : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

  /// Does nothing when a filter left out either contender.
  void compare(const std::string& key, const std::string& subject, const std::string& baseline, double target);
  void add_figure(const std::string& key, double value, double target);

  void print(std::ostream& output) const;
  void write_ratios(const std::filesystem::path& path) const;
  [[nodiscard]] bool has_errors() const noexcept { return has_errors_; }

 private:
  struct Rounds {
    std::vector<double> conclusive_ns;
    int count = 0;

    /// Empty when most rounds were inconclusive.
    [[nodiscard]] std::optional<double> median_ns() const;
  };

  struct Figure {
    std::string key;
    std::optional<double> value;
    double target = 0;
  };

  std::map<std::string, Rounds> rounds_;
  std::vector<Figure> figures_;
  bool has_errors_ = false;
};

}  // namespace ringside::bench
