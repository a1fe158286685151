// Running a command once with no hunt.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "hunt/search/budget.hpp"
#include "hunt/search/standard_input.hpp"
#include "hunt/subject.hpp"

namespace ringside::hunt {

struct PlainRun {
  Outcome outcome;  ///< Judged by the subject's PassRules. A run that was killed at the time limit is a hang.
  std::string output;
};

struct PlainRunOptions {
  std::optional<std::chrono::seconds> limit;
  const Budget* budget = nullptr;
  bool leaves_descendants = false;  ///< Do not kill its descendants, such as a server that a fixture starts.
  bool drops_errors = false;        ///< Keeps standard error out of the output.
};

PlainRun run_plainly(const Subject& subject, const StandardInput& input, const PlainRunOptions& options);

}  // namespace ringside::hunt
