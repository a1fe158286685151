#include "analysis/locks/families.hpp"

#include <algorithm>

namespace ringside::analysis {

void FamilyTally::add(std::string_view name, const LockResult& lock, const Lengths& waits, const Lengths& holds,
                      bool misses_a_hold, const Selection& selection) {
  const LockFamily part{.first = lock.id,
                        .locks = 1,
                        .hold = lock.figures.hold.closed,
                        .shared_hold = lock.figures.shared_hold.closed,
                        .max_waiters = lock.figures.max_waiters,
                        .contended = lock.figures.contended,
                        .misses_a_hold = misses_a_hold};
  Sum& sum = add(name, part, lock.cost, waits, holds);
  for (const Blame& blame : lock.cost.blame) sum.blame[{blame.holder, blame.waiter}] += blame.time;
  for (const LockUser& user : lock.users) {
    if (selection.has(user.id)) sum.family.lost[user.id] += user.lost;
  }
}

void FamilyTally::add(const FamilyTally& other) {
  for (const Sum& part : other.sums_) {
    Sum& sum = add(part.family.name, part.family, part.family.cost, part.waits, part.holds);
    for (const auto& [sites, time] : part.blame) sum.blame[sites] += time;
    for (const auto& [thread, time] : part.family.lost) sum.family.lost[thread] += time;
  }
}

FamilyTally::Sum& FamilyTally::add(std::string_view name, const LockFamily& part, const LockCost& cost,
                                   const Lengths& waits, const Lengths& holds) {
  const std::size_t place = raw(names_.intern(name));
  if (place == sums_.size()) sums_.push_back({{std::string(name), part.first}});
  Sum& sum = sums_[place];
  sum.waits.add(waits);
  sum.holds.add(holds);
  LockFamily& family = sum.family;
  family.first = std::min(family.first, part.first);
  family.locks += part.locks;
  family.hold += part.hold;
  family.shared_hold += part.shared_hold;
  family.max_waiters = std::max(family.max_waiters, part.max_waiters);
  family.contended |= part.contended;
  family.misses_a_hold |= part.misses_a_hold;
  for (Duration LockCost::* const time :
       {&LockCost::lost, &LockCost::waited, &LockCost::held, &LockCost::holder_preempted, &LockCost::holder_asleep})
    family.cost.*time += cost.*time;
  for (std::uint64_t LockCost::* const count :
       {&LockCost::obtains, &LockCost::contended_obtains, &LockCost::open_waits})
    family.cost.*count += cost.*count;
  return sum;
}

std::vector<LockFamily> FamilyTally::ranked() && {
  std::vector<LockFamily> families;
  families.reserve(sums_.size());
  for (Sum& sum : sums_) {
    LockCost& cost = families.emplace_back(std::move(sum.family)).cost;
    cost.waits = sum.waits.spread();
    cost.holds = sum.holds.spread();
    for (const auto& [sites, time] : sum.blame) cost.blame.push_back({sites.first, sites.second, time});
  }
  std::ranges::sort(families, [](const LockFamily& left, const LockFamily& right) {
    return std::pair(right.cost.rank(), left.first) < std::pair(left.cost.rank(), right.first);
  });
  return families;
}

std::vector<Blame> blame_by_line(const log::Log& log, const std::vector<Blame>& blame) {
  if (log.stacks.empty()) return blame;
  std::map<std::pair<std::optional<SiteId>, std::optional<SiteId>>, Duration> totals;
  for (const Blame& part : blame) totals[{log.line_of(part.holder), log.line_of(part.waiter)}] += part.time;
  std::vector<Blame> lines;
  lines.reserve(totals.size());
  for (const auto& [sites, time] : totals) lines.push_back({sites.first, sites.second, time});
  return lines;
}

}  // namespace ringside::analysis
