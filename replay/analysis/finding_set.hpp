#pragma once

#include <bitset>
#include <span>
#include <string>

#include "log/finding.hpp"

namespace ringside::analysis {

/// The kinds of finding that `--fail-on` names.
class FindingSet {
 public:
  FindingSet() = default;
  /// From names in any letter case, or `any`. Throws std::invalid_argument, which lists the kinds.
  explicit FindingSet(std::span<const std::string> names);

  [[nodiscard]] bool contains(log::FindingKind kind) const noexcept { return kinds_[raw(kind)]; }
  /// The first of these findings whose kind is in the set, or null.
  [[nodiscard]] const log::Finding* first_in(std::span<const log::Finding> findings) const noexcept;

 private:
  std::bitset<log::kFindingNames.size()> kinds_;
};

}  // namespace ringside::analysis
