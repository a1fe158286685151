// The rankings of locks that the summary and the page share.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::report {

/// The time lost between two lines, over all the stacks that lead to them.
struct BlameRow {
  const analysis::LockFamily* family = nullptr;
  analysis::Blame lines;
  analysis::Blame worst_stacks;
};

/// Greatest first. Time with no site on either side is left out.
std::vector<BlameRow> ranked_blame(const log::Log& log, const analysis::LockCost& cost);
/// The same over all families.
std::vector<BlameRow> ranked_blame(const analysis::Analysis& analysis);

/// Picks the source line with the greatest amount, and returns its stack with the greatest amount.
template <typename Amount>
std::optional<SiteId> main_site(const log::Log& log, const std::map<SiteId, Amount>& sites) {
  std::map<std::optional<SiteId>, Amount> lines;
  for (const auto& [site, amount] : sites) lines[log.line_of(site)] += amount;
  const auto main = std::ranges::max_element(
      sites, {}, [&](const auto& site) { return std::pair(lines.at(log.line_of(site.first)), site.second); });
  return main == sites.end() ? std::nullopt : std::optional(main->first);
}

}  // namespace ringside::report
