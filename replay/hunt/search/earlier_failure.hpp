// `hunt --from`: a failure that was saved before the code changed. Its step numbers and line numbers are out of date,
// so the search uses the functions in which its threads were stopped, and the source text of those lines.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "hunt/saved_run.hpp"
#include "hunt/search/planner.hpp"

namespace ringside::hunt {

class EarlierFailure {
 public:
  explicit EarlierFailure(SavedRun saved);

  /// Takes a run that has a note for each site, and aims the planner at the sites that resemble the failure's places.
  void learn(const RunResult& result, Planner& planner);

  [[nodiscard]] const SavedRun& saved() const noexcept { return saved_; }
  /// The failure's functions that no run has reached.
  [[nodiscard]] const std::set<std::string>& unreached() const noexcept { return unreached_; }
  [[nodiscard]] bool was_reached() const noexcept { return unreached_.size() < saved_.functions.size(); }

 private:
  SavedRun saved_;
  std::vector<SourcePlace> stops_;
  std::set<std::string> unreached_;
  std::set<SiteHash> known_sites_;
};

}  // namespace ringside::hunt
