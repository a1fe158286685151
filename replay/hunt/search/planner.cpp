#include "hunt/search/planner.hpp"

namespace ringside::hunt {
namespace {

constexpr std::size_t kMostKnownSites = 1 << 16;
constexpr std::size_t kMostKnownOrders = 1 << 20;
constexpr std::size_t kMostFruitfulPlans = 256;

template <std::size_t Count>
std::uint32_t one_of(Dice& dice, const std::array<std::uint32_t, Count>& values) {
  return values[dice.below(Count)];
}

}  // namespace

std::uint64_t shape_of(const RunResult& result) {
  std::uint64_t shape = result.sites.size();
  for (const SitePair& pair : result.pairs) shape += scramble(raw(pair.earlier), raw(pair.later));
  return shape;
}

std::uint32_t Planner::index_of(SiteHash site) {
  const auto [entry, is_new] = indices_.try_emplace(site, static_cast<std::uint32_t>(sites_.size()));
  if (is_new) sites_.push_back({site});
  return entry->second;
}

void Planner::learn(const Plan& plan, const RunResult& result) {
  steps_ = std::max<std::uint64_t>(result.outcome.steps, 2);
  // A call that is retried after a fault adds occasions for faults, so only runs without faults are counted.
  for (std::size_t kind = 0; kind < Fault::kKinds && plan.fault_kinds == 0; ++kind)
    fault_occasions_[kind] = std::max(fault_occasions_[kind], result.outcome.fault_occasions[kind]);
  for (const RacingCode code : result.new_racing) {
    if (racing_.size() < kMaxRacing) racing_.insert(code);
  }
  if (sites_.size() >= kMostKnownSites || pairs_.size() >= kMostKnownOrders) return;
  for (const SiteVisits& visits : result.sites) {
    KnownSite& known = sites_[index_of(visits.site)];
    known.visits = std::max(known.visits, visits.count);
  }
  for (const SitePair& pair : result.pairs) {
    if (!pairs_.insert(pair).second) continue;
    const std::uint32_t earlier = index_of(pair.earlier);
    const std::uint32_t later = index_of(pair.later);
    sites_[earlier].neighbours.push_back(later);
    sites_[later].neighbours.push_back(earlier);
  }
  if (shapes_.size() >= kMostKnownOrders || !shapes_.insert(shape_of(result)).second) return;
  if (fruitful_plans_.size() < kMostFruitfulPlans) {
    fruitful_plans_.push_back(plan);
  } else {
    fruitful_plans_[dice_.below(kMostFruitfulPlans)] = plan;
  }
}

Plan Planner::random_plan() {
  Plan plan{.seed = dice_.roll(), .style = static_cast<Plan::Style>(dice_.below(3))};
  plan.release = static_cast<Plan::Release>(dice_.below(3));
  // Either a few priority drops in the whole run, as in PCT, or many.
  const std::uint64_t few = std::min<std::uint64_t>(steps_ / (1 + dice_.below(4)) + 1, 1U << 30);
  plan.drop_odds = dice_.one_in(2) ? static_cast<std::uint32_t>(few) : one_of<3>(dice_, {4, 16, 64});
  plan.stale_odds = has_stale_reads_ ? one_of<5>(dice_, {0, 2, 2, 4, 32}) : 0;
  plan.delay_odds = one_of<6>(dice_, {0, 0, 0, 0, 4, 256});
  return plan;
}

void Planner::add_faults(Plan& plan) {
  std::vector<Fault::Kind> possible;
  for (std::size_t kind = 0; kind < Fault::kKinds; ++kind) {
    if (fault_occasions_[kind] != 0) possible.push_back(static_cast<Fault::Kind>(kind));
  }
  plan.fault_kinds = 0;
  const bool are_all_spurious = possible.empty() || (fault_bits(possible.back()) & kSpuriousFaults) != 0;
  if (possible.empty() || !dice_.one_in(are_all_spurious ? 4 : 2)) return;
  const Fault::Kind kind = possible[dice_.below(possible.size())];
  plan.fault_kinds = dice_.one_in(8) ? static_cast<FaultKinds>(~0U) : fault_bits(kind);
  // Mostly one or two faults anywhere in the run, and sometimes a burst.
  plan.fault_odds = dice_.one_in(6) ? 2 : 1 + fault_occasions_[raw(kind)] / one_of<2>(dice_, {1, 2});
  plan.most_faults = one_of<4>(dice_, {1, 1, 3, 64});
}

Planner::KnownSite& Planner::least_tried_site() {
  // A site whose object no other thread uses is tried less often.
  // It can still matter, since racy code that has no step may follow it.
  const auto weighted_tries = [](const KnownSite& site) {
    return (site.tries + 1) * (site.neighbours.empty() ? 3 : 1);
  };
  constexpr std::size_t kLookedAt = 64;
  KnownSite* best = &sites_[dice_.below(sites_.size())];
  for (std::size_t look = 0; look < kLookedAt; ++look) {
    KnownSite& other = sites_[dice_.below(sites_.size())];
    if (weighted_tries(other) < weighted_tries(*best)) best = &other;
  }
  return *best;
}

/// A site that uses the same objects, and that `site` has never followed. It is found by a short random walk.
SiteHash Planner::unseen_predecessor(const KnownSite& site) {
  const KnownSite* other = &site;
  for (int hop = 0; hop < 8 && !other->neighbours.empty(); ++hop) {
    other = &sites_[other->neighbours[dice_.below(other->neighbours.size())]];
    if (!pairs_.contains({other->site, site.site})) break;
  }
  return site.neighbours.empty() ? SiteHash::none : other->site;
}

Hold Planner::hold_at(KnownSite& site) {
  Hold hold{site.site};
  const std::uint32_t way = site.tries++ == 0 ? 0 : dice_.below(3);
  if (way == 1) hold.after = unseen_predecessor(site);
  if (way == 2 && site.visits > 1)
    hold.arrival = 1 + dice_.below(dice_.one_in(2) ? site.visits : std::min(site.visits, 4U));
  return hold;
}

void Planner::aim_at(std::size_t group, SiteHash site, int weight) {
  aims_[group].insert(aims_[group].end(), static_cast<std::size_t>(weight), site);
}

void Planner::aim(Plan& plan) {
  std::size_t next = dice_.below(plan.holds.size());
  for (const auto& [group, sites] : aims_) {
    if (aims_.size() > 1 && dice_.one_in(3)) continue;
    const std::uint32_t index = index_of(sites[dice_.below(sites.size())]);
    plan.holds[next++ % plan.holds.size()] = hold_at(sites_[index]);
  }
}

Plan Planner::next_plan() {
  Plan plan = random_plan();
  const std::uint32_t way = dice_.below(8);
  if (sites_.empty()) {
    plan.style = Plan::Style::events;
  } else if (!aims_.empty() && dice_.one_in(2)) {
    aim(plan);
  } else if (way < 4 || (least_tried_site().tries == 0 && way < 7)) {
    plan.holds[0] = new_hold();
    // A large program has too many sites to try one at a time.
    if (sites_.size() > 64) plan.holds[1] = new_hold(), plan.holds[2] = new_hold();
  } else if (way < 6) {
    const Plan& parent = fruitful_plans_[dice_.below(fruitful_plans_.size())];
    if (dice_.one_in(2)) plan = parent;
    plan.holds = parent.holds;
    plan.holds[dice_.below(plan.holds.size())] = new_hold();
  } else {
    plan.hold_odds = one_of<4>(dice_, {0, 0, 4, 16});
  }
  add_faults(plan);
  return plan;
}

}  // namespace ringside::hunt
