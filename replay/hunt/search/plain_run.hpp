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
  Outcome outcome;  ///< By the subject's rules. A run that was ended at the limit is a hang.
  std::string output;
};

struct PlainRunOptions {
  std::optional<std::chrono::seconds> limit;
  const Budget* budget = nullptr;
  bool leaves_descendants = false;  ///< As a fixture's server is left to run.
  bool drops_errors = false;        ///< Keeps standard error out of the output.
};

PlainRun run_plainly(const Subject& subject, const StandardInput& input, const PlainRunOptions& options);

}  // namespace ringside::hunt
