// Whether a run that has exited passed, as CTest's properties and the test frameworks decide that.
#pragma once

#include <regex.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hunt/protocol/region.hpp"

namespace ringside::hunt {

/// A regular expression in CMake's dialect.
class OutputPattern {
 public:
  /// Throws std::runtime_error.
  explicit OutputPattern(std::string_view expression);
  [[nodiscard]] bool is_in(std::string_view output) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

/// By default, a status of 0 passes and one of 77 is skipped.
struct PassRules {
  /// Changes the verdict of a run that exited. A crash or a hang fails under any rules.
  void judge(Outcome& outcome, std::string_view output) const;
  [[nodiscard]] bool needs_whole_output() const noexcept { return !passing.empty() || !failing.empty(); }

  std::vector<OutputPattern> passing;  ///< If there are any, one must match, and the status does not count.
  std::vector<OutputPattern> failing;
  std::vector<OutputPattern> skipping;
  std::optional<int> status_with_skipping;  ///< If set, `skipping` counts only with this status.
  std::vector<OutputPattern> no_test_ran;
  std::optional<int> skipped_status = kSkippedStatus;
  std::optional<SimulatedTime> timeout;
  bool must_fail = false;
};

}  // namespace ringside::hunt
