#include "report/gate.hpp"

#include <fmt/format.h>

#include "report/text/table.hpp"

namespace ringside::report {

std::vector<std::string> regressions(const RunFigures& before, const RunFigures& after, Gate gate) {
  using log::FindingKind;
  std::vector<std::string> found;
  for (const FindingKind kind : {FindingKind::deadlock, FindingKind::truncated, FindingKind::damaged}) {
    if (after.findings.contains(name_of(kind)) && !before.findings.contains(name_of(kind)))
      found.push_back(fmt::format("it has a finding of {}, which the earlier run has not", name_of(kind)));
  }
  const auto check = [&](std::string_view figure, const std::string& name, Duration was, Duration is, Duration noise) {
    if (is - was <= noise || static_cast<double>(is) <= static_cast<double>(was) * (1 + gate.percent / 100)) return;
    found.push_back(fmt::format("the {} {} went from {} to {} ({})", figure, support::shown(name), readable(was),
                                readable(is), change(was, is)));
  };
  const Duration noise = gate.noise.value_or(Duration{10'000});
  const Duration hundredth{raw(before.length) / 100};
  for (const auto& [name, was] : before.scopes) {
    if (was.count == 0 || !after.scopes.contains(name)) continue;
    const RunFigures::Row& is = after.scopes.at(name);
    // A little more in each of many instances adds up.
    const Duration median_noise = gate.noise.value_or(std::min(noise, Duration{raw(hundredth) / was.count}));
    check("median of", name, was.median, is.median, median_noise);
    check("p99 of", name, was.p99, is.p99, noise);
    // One that the earlier run left open too, such as an idle worker's, lasts as long as the run does.
    if (is.longest_begun > is.longest && was.longest_begun == was.longest)
      check("longest instance, which never ended, of", name, was.longest, is.longest_begun, noise);
  }
  for (const auto& [name, is] : after.locks) {
    const Duration was = before.locks.contains(name) ? before.locks.at(name).time : Duration{};
    // A total, and one preemption of a holder adds milliseconds to it.
    check("time lost to", name, was, is.time, std::max(noise, hundredth));
  }
  return found;
}

}  // namespace ringside::report
