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
/// Set by a benchmark that starts an untimed thread of its own, which must overlap with the timed one.
inline constexpr const char* kHasHelper = "helper";
/// Set by a benchmark that can lose events, to the share that it lost.
inline constexpr const char* kDroppedPercent = "dropped";

double median(std::vector<double> values);

/// Keeps every round's cost of one item, and compares medians.
class Scoreboard : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

  /// Does nothing when a filter left out either contender.
  void compare(const std::string& key, const std::string& subject, const std::string& baseline,
               std::optional<double> target);
  /// Adds the most that any round of the benchmark dropped, unless a filter left it out.
  void add_dropped_percent(const std::string& key, const std::string& subject);
  void add_figure(const std::string& key, double value, std::optional<double> target);

  void print(std::ostream& output) const;
  void write_ratios(const std::filesystem::path& path) const;
  [[nodiscard]] bool has_errors() const noexcept { return has_errors_; }

 private:
  struct Rounds {
    std::vector<double> conclusive_ns;
    int count = 0;
    double most_dropped_percent = 0;

    /// Empty when most rounds were inconclusive.
    [[nodiscard]] std::optional<double> median_ns() const;
  };

  struct Figure {
    std::string key;
    std::optional<double> value;
    std::optional<double> target;
  };

  std::map<std::string, Rounds> rounds_;
  std::vector<Figure> figures_;
  bool has_errors_ = false;
};

}  // namespace ringside::bench
