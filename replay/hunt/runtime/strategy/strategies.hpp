#pragma once

#include <optional>

#include "hunt/runtime/strategy/fair_search.hpp"
#include "hunt/runtime/strategy/following.hpp"
#include "hunt/runtime/strategy/partial_order_ranking.hpp"
#include "hunt/runtime/strategy/site_ranking.hpp"
#include "hunt/runtime/strategy/thread_ranking.hpp"

namespace ringside::hunt {

/// Makes the strategy that a run's orders ask for.
class Strategies {
 public:
  struct State {
    Following::State following;
    FairSearch::State search;
  };

  Strategies(Region& region, Roster& roster, Coverage& coverage, State& state) noexcept
      : following_(region, roster, state.following) {
    if (const std::optional<Plan>& plan = region.orders.plan)
      search_.emplace(region, roster, coverage, ranking_for(*plan, state.search.priorities), state.search);
  }

  Strategy& chosen() noexcept { return search_ ? static_cast<Strategy&>(*search_) : following_; }

  // Each is called once per run.
  void start() noexcept {
    if (search_) search_->start();
  }
  void finish() noexcept {
    if (!search_) following_.finish();
  }

 private:
  Ranking& ranking_for(const Plan& plan, Priorities& priorities) noexcept {
    switch (plan.style) {
      case Plan::Style::threads: return by_thread_.emplace(plan, priorities);
      case Plan::Style::sites: return by_site_.emplace(plan, priorities);
      default: return by_step_.emplace(plan, priorities);
    }
  }

  Following following_;
  std::optional<PartialOrderRanking> by_step_;
  std::optional<ThreadRanking> by_thread_;
  std::optional<SiteRanking> by_site_;
  std::optional<FairSearch> search_;
};

}  // namespace ringside::hunt
