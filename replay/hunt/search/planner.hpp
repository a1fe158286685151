// Makes the plan for each run from what earlier runs did.
//
// It learns the program's sites, and which site followed which on the same object: the write that a read saw, and the
// previous acquisition of a lock. Most plans aim at what has not been seen, by holding threads at the site that has
// been tried least, or by steering two sites into an order that no run had. A plan that led to something new is kept,
// and later tried with one more hold. This follows Wolff and others, "Greybox Fuzzing for Concurrency Testing" (RFF,
// 2024).
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "hunt/run_result.hpp"

namespace ringside::hunt {

/// A hash of the run's set of site pairs.
std::uint64_t shape_of(const RunResult& result);

class Planner {
 public:
  Planner(std::uint64_t seed, bool has_stale_reads) : dice_{seed}, has_stale_reads_(has_stale_reads) {}

  Plan next_plan();
  void learn(const Plan& plan, const RunResult& result);

  /// Adds a site to a group. Half of the plans then hold threads at one site of each group, chosen by weight.
  void aim_at(std::size_t group, SiteHash site, int weight);
  /// The instructions that were seen to race, sorted.
  [[nodiscard]] std::vector<RacingCode> racing() const { return {racing_.begin(), racing_.end()}; }

 private:
  struct KnownSite {
    SiteHash site{};
    std::uint32_t visits = 0;  ///< The most in one run.
    std::uint32_t tries = 0;
    /// The sites that another thread reached just before or after this one on the same object, as indices into
    /// `sites_`.
    std::vector<std::uint32_t> neighbours;
  };

  std::uint32_t index_of(SiteHash site);
  Plan random_plan();
  void add_faults(Plan& plan);
  KnownSite& least_tried_site();
  Hold new_hold() { return hold_at(least_tried_site()); }
  Hold hold_at(KnownSite& site);
  void aim(Plan& plan);
  SiteHash unseen_predecessor(const KnownSite& site);

  Dice dice_;
  bool has_stale_reads_;
  std::uint64_t steps_ = 64;                                    ///< Of the latest run.
  std::array<std::uint32_t, Fault::kKinds> fault_occasions_{};  ///< The most in one run.
  std::vector<KnownSite> sites_;
  std::unordered_map<SiteHash, std::uint32_t> indices_;
  std::set<SitePair> pairs_;
  std::unordered_set<std::uint64_t> shapes_;
  std::vector<Plan> fruitful_plans_;
  std::map<std::size_t, std::vector<SiteHash>> aims_;  ///< Each group lists a site as many times as its weight.
  std::set<RacingCode> racing_;
};

}  // namespace ringside::hunt
