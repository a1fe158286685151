// The rankings of locks that the summary and the page share.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::report {

/// The selected locks, by time lost, then time waited, then time held.
std::vector<LockId> ranked_locks(const analysis::Analysis& analysis);

/// A lock's name without its `#2`: locks that were made at one place, or given one name.
std::string_view family_of(std::string_view name) noexcept;

struct FamilyBlame {
  std::string_view family;
  analysis::Blame blame;
};

/// Summed over each family, greatest first. Time with no site on either side is left out.
std::vector<FamilyBlame> ranked_blame(const analysis::Analysis& analysis);

}  // namespace ringside::report
