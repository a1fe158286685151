#include "report/gate.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/spread.hpp"
#include "report/text/table.hpp"

namespace ringside::report {
namespace {

/// By nearest rank. A fraction of 1 or more gives the longest.
Duration quantile(const RunFigures::Row& scope, double fraction) {
  const double size = static_cast<double>(scope.quantiles.size());
  return scope.quantiles[static_cast<std::size_t>(std::clamp(std::ceil(fraction * size - 1e-9), 1.0, size)) - 1];
}

class Judge {
 public:
  Judge(Gate gate, Duration earlier_length)
      : gate_(gate), noise_(gate.noise.value_or(Duration{10'000})), hundredth_{raw(earlier_length) / 100} {}

  void judge_scope(const std::string& name, const RunFigures::Row& was, const RunFigures::Row& is) {
    judge_distribution(name, was, is);
    // Totals are noisy, since one preemption adds milliseconds.
    // Counts are not, so a clearly higher count lowers the threshold.
    const double chance = 3 * std::sqrt(static_cast<double>(was.count));
    const bool is_more_frequent = is_over(static_cast<double>(was.count) + chance, static_cast<double>(is.count));
    const Duration in_all = analysis::times(gate_.noise.value_or(Duration{}), was.count);
    judge("total of", name, was.time, is.time,
          is_more_frequent ? noise_ : std::max(noise_of_total(was.time, is.time), in_all));
    // Skip a scope that the earlier run left open too, such as an idle worker's, since it lasts the whole run.
    if (is.longest_begun > is.longest && was.longest_begun == was.longest)
      judge("longest instance, which never ended, of", name, was.longest, is.longest_begun, noise_);
  }

  void judge_lock(const std::string& name, Duration was, Duration is) {
    judge("time lost to", name, was, is, noise_of_total(was, is));
  }

  std::vector<std::string> found;

 private:
  [[nodiscard]] bool is_over(double was, double is) const { return is > was * (1 + gate_.percent / 100); }
  [[nodiscard]] bool has_grown(Duration was, Duration is, Duration noise) const {
    return is - was > noise && is_over(static_cast<double>(was), static_cast<double>(is));
  }

  // A small total, such as the waits for a lock that is seldom contended, often doubles between identical runs.
  [[nodiscard]] Duration noise_of_total(Duration was, Duration is) const {
    const bool has_tripled = is > analysis::times(was, 3);
    return std::max(noise_, analysis::times(hundredth_, has_tripled || gate_.noise ? 1 : 5));
  }

  void judge(std::string_view figure, const std::string& name, Duration was, Duration is, Duration noise) {
    if (!has_grown(was, is, noise)) return;
    found.push_back(fmt::format("the {} {} went from {} to {} ({})", figure, support::shown(name), readable(was),
                                readable(is), change(was, is)));
  }

  // Two samples of one distribution reach a given length at slightly different ranks. Where the distribution is steep,
  // as between fast and slow frames, a few ranks make a large difference. So each percentile must also exceed the
  // earlier run's value at a rank three standard errors higher.
  void judge_distribution(const std::string& name, const RunFigures::Row& was, const RunFigures::Row& is) {
    constexpr double kStandardErrors = 3;
    if (is.count == 0) return;
    // Small increases add up over many instances, so the threshold falls as the count rises.
    const Duration noise = gate_.noise.value_or(std::min(noise_, Duration{raw(hundredth_) / was.count}));
    for (const int percentile : {50, 99, 95, 90, 80, 70, 60, 40, 30, 20, 10}) {
      const double fraction = percentile / 100.0;
      const double error = std::sqrt(fraction * (1 - fraction) *
                                     (1 / static_cast<double>(was.count) + 1 / static_cast<double>(is.count)));
      const Duration length = quantile(is, fraction);
      if (!has_grown(quantile(was, fraction + kStandardErrors * error), length, percentile > 50 ? noise_ : noise))
        continue;
      return judge(percentile == 50 ? "median of" : fmt::format("p{} of", percentile), name, quantile(was, fraction),
                   length, Duration{});
    }
  }

  Gate gate_;
  Duration noise_;
  Duration hundredth_;
};

}  // namespace

std::vector<std::string> regressions(const RunFigures& before, const RunFigures& after, Gate gate) {
  using log::FindingKind;
  Judge judge(gate, before.length);
  for (const FindingKind kind : {FindingKind::deadlock, FindingKind::truncated, FindingKind::damaged}) {
    if (after.findings.contains(name_of(kind)) && !before.findings.contains(name_of(kind)))
      judge.found.push_back(fmt::format("it has a finding of {}, which the earlier run has not", name_of(kind)));
  }
  for (const auto& [name, was] : before.scopes) {
    if (was.count != 0 && after.scopes.contains(name)) judge.judge_scope(name, was, after.scopes.at(name));
  }
  for (const auto& [name, is] : after.locks)
    judge.judge_lock(name, before.locks.contains(name) ? before.locks.at(name).time : Duration{}, is.time);
  return judge.found;
}

}  // namespace ringside::report
