// What the entry points share, in a program with a `main` of its own, which takes its settings from the environment.
#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

#include <ringside/explore.hpp>

#include "explore/interface/check.hpp"

namespace ringside::explorer {

struct Entry {
  Check check;
  std::string schedule;  ///< To replay in place of a search, or empty.
};

/// Names the check after the call, and fills in its options. Throws std::invalid_argument.
Entry enter(detail::Body body, const ExploreOptions& options, const std::source_location& call);
ExploreResult refusal(const std::invalid_argument& problem);

}  // namespace ringside::explorer
