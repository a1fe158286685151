// The *attempts* of a log: each different case of a thread waiting for a lock while it holds others.
//
// The locks that it holds are a path in a tree of *nestings*, which threads share. So a thread that takes n locks, one
// inside another, adds n entries and not n squared.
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
  EventIndex wait{};  ///< The first wait in the log that made this attempt.
};

struct LockAttempts {
  /// Calls `visit(nesting)` for each lock held, innermost first.
  template <typename Visitor>
  void for_each_hold(const Attempt& attempt, Visitor visit) const {
    for (std::uint32_t number = attempt.nesting; number != 0; number = nestings[number].outer) visit(nestings[number]);
  }

  std::vector<Nesting> nestings{{}};  ///< The first stands for holding nothing.
  std::vector<Attempt> attempts;
  EventIndex given_up_at = log::kNoEvent;  ///< If there were too many nestings, the first wait that was left out.
};

/// The timelines must be built first.
LockAttempts collect_attempts(const Analysis& analysis);

}  // namespace ringside::analysis
