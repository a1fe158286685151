#pragma once

#include <map>
#include <vector>

#include "analysis/locks/results.hpp"
#include "analysis/selection.hpp"
#include "log/log.hpp"

namespace ringside::analysis {

/// Sums finished locks by family. The result does not depend on the order in which they come.
class FamilyTally {
 public:
  void add(std::string_view name, const LockResult& lock, const Lengths& waits, const Lengths& holds,
           bool misses_a_hold, const Selection& selection);
  void add(const FamilyTally& other);
  /// Costliest first.
  [[nodiscard]] std::vector<LockFamily> ranked() &&;

 private:
  enum class Place : std::uint32_t {};
  struct Sum {
    LockFamily family;
    Lengths waits;
    Lengths holds;
    std::map<std::pair<std::optional<SiteId>, std::optional<SiteId>>, Duration> blame;
  };

  Sum& add(std::string_view name, const LockFamily& part, const LockCost& cost, const Lengths& waits,
           const Lengths& holds);

  log::NameTable<Place> names_;
  std::vector<Sum> sums_;
};

/// Sums the blame over all stacks that lead to the same source line. The result is sorted by site.
std::vector<Blame> blame_by_line(const log::Log& log, const std::vector<Blame>& blame);

}  // namespace ringside::analysis
