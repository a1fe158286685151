#pragma once

#include <string>
#include <vector>

#include <ringside/explore.hpp>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

using Verdict = ExploreResult::Verdict;

struct Failure {
  /// One of the accesses or waits that make the failure.
  struct Party {
    ThreadNumber thread = 0;
    TraceId trace = 0;
    std::string verb;  ///< Such as "writes"; the variable and the source line follow it.
  };

  Verdict verdict{};
  std::string message;
  std::vector<Party> parties;
  /// The events that the failure needs directly. Shrinking keeps these, and all that leads to them.
  View rests_on{};
};

}  // namespace ringside::explorer
