#include "bench/scoreboard.hpp"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "report/text/table.hpp"
#include "support/output_file.hpp"

namespace ringside::bench {

using report::Table;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::optional<double> Scoreboard::Rounds::median_ns() const {
  if (std::ssize(conclusive_ns) * 2 <= count) return std::nullopt;
  return conclusive_ns[conclusive_ns.size() / 2];
}

bool Scoreboard::ReportContext(const Context& context) {
  std::cout << fmt::format("{} CPUs at {:.0f} MHz; rounds are interleaved at random\n", context.cpu_info.num_cpus,
                           context.cpu_info.cycles_per_second / 1e6)
            << std::flush;
  return true;
}

void Scoreboard::ReportRuns(const std::vector<Run>& runs) {
  constexpr double kLeastOverlap = 0.5;
  for (const Run& run : runs) {
    if (run.run_type != Run::RT_Iteration) continue;
    Rounds& rounds = rounds_[run.run_name.function_name + (run.threads > 1 ? fmt::format("_{}t", run.threads) : "")];
    ++rounds.count;
    if (run.counters.contains(kDroppedPercent))
      rounds.most_dropped_percent = std::max(rounds.most_dropped_percent, run.counters.at(kDroppedPercent).value);
    const bool needs_overlap = run.threads > 1 || run.counters.contains(kHasHelper);
    if (run.error_occurred) {
      std::cerr << run.benchmark_name() << ": " << run.error_message << '\n';
      has_errors_ = true;
    } else if (!needs_overlap || run.counters.at(kOverlap) >= kLeastOverlap) {
      const double item_ns = 1e9 / run.counters.at("items_per_second");
      rounds.conclusive_ns.insert(std::ranges::upper_bound(rounds.conclusive_ns, item_ns), item_ns);
    }
  }
}

void Scoreboard::compare(const std::string& key, const std::string& subject, const std::string& baseline,
                         std::optional<double> target) {
  if (!rounds_.contains(subject) || !rounds_.contains(baseline)) return;
  const std::optional<double> ours = rounds_[subject].median_ns();
  const std::optional<double> theirs = rounds_[baseline].median_ns();
  figures_.push_back({key, ours && theirs ? std::optional(*ours / *theirs) : std::nullopt, target});
}

void Scoreboard::add_dropped_percent(const std::string& key, const std::string& subject) {
  if (rounds_.contains(subject)) figures_.push_back({key, rounds_[subject].most_dropped_percent, 0});
}

void Scoreboard::add_figure(const std::string& key, double value, std::optional<double> target) {
  figures_.push_back({key, value, target});
}

void Scoreboard::print(std::ostream& output) const {
  Table timings(
      {{"benchmark", Table::Align::left}, {"ns an item"}, {"fastest"}, {"slowest"}, {"million a second"}, {"rounds"}});
  for (const auto& [name, rounds] : rounds_) {
    const std::string counted = fmt::format("{} of {}", rounds.conclusive_ns.size(), rounds.count);
    if (const std::optional<double> median = rounds.median_ns()) {
      timings.add_row({name, fmt::format("{:.2f}", *median), fmt::format("{:.2f}", rounds.conclusive_ns.front()),
                       fmt::format("{:.2f}", rounds.conclusive_ns.back()), fmt::format("{:.2f}", 1e3 / *median),
                       counted});
    } else {
      timings.add_row({name, "inconclusive", "", "", "", counted});
    }
  }
  Table targets({{"figure", Table::Align::left}, {"measured"}, {"at most"}, {"", Table::Align::left}});
  for (const auto& [key, value, target] : figures_) {
    targets.add_row({key, value ? fmt::format("{:.2f}", *value) : "inconclusive",
                     target ? fmt::format("{}", *target) : "", target && value > target ? "MISSED" : ""});
  }
  timings.write(output << '\n');
  targets.write(output << '\n');
}

void Scoreboard::write_ratios(const std::filesystem::path& path) const {
  nlohmann::ordered_json ratios = nlohmann::ordered_json::object();
  for (const Figure& figure : figures_)
    ratios[figure.key] = figure.value ? nlohmann::ordered_json(*figure.value) : nullptr;
  support::write_file(path, [&](std::ostream& output) { output << ratios.dump(2) << '\n'; });
}

}  // namespace ringside::bench
