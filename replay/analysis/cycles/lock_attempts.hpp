// Every different wait that a thread made while it held something.
//
// What it held is a path in a tree of *nestings*, which threads share. So a thread that takes n locks, one inside
// another, adds n entries and not n squared.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

struct Nesting {
  std::uint32_t outer = 0;
  LockId lock{};
  bool shared = false;
};

struct Attempt {
  ThreadId thread{};
  std::uint32_t nesting = 0;
  LockId wanted{};
  bool shared = false;
  EventIndex wait{};  ///< The first such, in the log.
};

struct LockAttempts {
  /// Calls `visit(nesting)` for each lock held, innermost first.
  template <typename Visitor>
  void for_each_hold(const Attempt& attempt, Visitor visit) const {
    for (std::uint32_t number = attempt.nesting; number != 0; number = nestings[number].outer) visit(nestings[number]);
  }

  std::vector<Nesting> nestings{{}};  ///< The first stands for holding nothing.
  std::vector<Attempt> attempts;
  EventIndex given_up_at = log::kNoEvent;  ///< The wait at which there came to be too many nestings.
};

/// Needs the timelines, which know whose hold an event ended.
LockAttempts collect_attempts(const Analysis& analysis);

}  // namespace ringside::analysis
