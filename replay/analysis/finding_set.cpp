#include "analysis/finding_set.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "log/text/fields.hpp"

namespace ringside::analysis {

FindingSet::FindingSet(std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (log::is_keyword(name, "any")) {
      kinds_.set();
    } else if (const std::optional<log::FindingKind> kind =
                   log::find_keyword<log::FindingKind>(name, log::kFindingNames)) {
      kinds_.set(raw(*kind));
    } else {
      throw std::invalid_argument(fmt::format("unknown kind of finding {}; use any, or some of {}",
                                              support::excerpt(name), fmt::join(log::kFindingNames, ",")));
    }
  }
  // `--fail-on lock_order` must not pass just because the search gave up.
  if (contains(log::FindingKind::lock_order)) kinds_.set(raw(log::FindingKind::lock_order_incomplete));
}

const log::Finding* FindingSet::first_in(std::span<const log::Finding> findings) const noexcept {
  const auto found =
      std::ranges::find_if(findings, [&](const log::Finding& finding) { return contains(finding.kind); });
  return found == findings.end() ? nullptr : &*found;
}

}  // namespace ringside::analysis
