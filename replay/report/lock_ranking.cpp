#include "report/lock_ranking.hpp"

#include <map>
#include <tuple>

#include "report/ranking.hpp"

namespace ringside::report {

std::vector<LockId> ranked_locks(const analysis::Analysis& analysis) {
  const std::vector<LockId> locks = analysis.selected_locks();
  const auto cost_of = [&](std::size_t place) {
    const analysis::LockCost& cost = analysis.costs[raw(locks[place])];
    const LockFigures figures = analysis.locks[raw(locks[place])].figures();
    return std::tuple(cost.lost, cost.waited,
                      cost.holds.total + figures.hold.open(cost.end) + figures.shared_hold.open(cost.end));
  };
  std::vector<LockId> result;
  for (const std::size_t place : ranked(locks.size(), locks.size(), cost_of)) result.push_back(locks[place]);
  return result;
}

std::string_view family_of(std::string_view name) noexcept {
  const std::size_t mark = name.find_last_not_of("0123456789");
  return mark != std::string_view::npos && mark + 1 != name.size() && name[mark] == '#' ? name.substr(0, mark) : name;
}

std::vector<FamilyBlame> ranked_blame(const analysis::Analysis& analysis) {
  std::map<std::tuple<std::string_view, std::optional<SiteId>, std::optional<SiteId>>, Duration> totals;
  for (const LockId lock : analysis.selected_locks()) {
    for (const analysis::Blame& blame : analysis.costs[raw(lock)].blame) {
      if (blame.holder || blame.waiter)
        totals[{family_of(analysis.log.locks[lock]), blame.holder, blame.waiter}] += blame.time;
    }
  }
  std::vector<FamilyBlame> result;
  result.reserve(totals.size());
  for (const auto& [key, time] : totals)
    result.push_back({std::get<0>(key), {std::get<1>(key), std::get<2>(key), time}});
  std::ranges::stable_sort(result, std::greater{}, [](const FamilyBlame& row) { return row.blame.time; });
  return result;
}

}  // namespace ringside::report
