// The *attempts* of a log: each different case of a thread waiting for a lock while it holds others.
//
// The set of locks that the thread holds is a path in a tree of *nestings*, which all threads share. So taking n nested
// locks adds n entries, not n squared. A lock that only one thread uses cannot be in a cycle, and is left out.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/cycles/thread_order.hpp"
#include "analysis/locks/lock_pass.hpp"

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
  ThreadOrder::Era era{};
  /// After a gap, the thread may hold a lock that it was not seen to take: a gate lock, or the lock that it waits for.
  /// Either would make the order harmless.
  bool follows_gap = false;
};

struct LockAttempts {
  /// Calls `visit(nesting)` for each lock held, innermost first.
  template <typename Visitor>
  void for_each_hold(const Attempt& attempt, Visitor visit) const {
    for (std::uint32_t number = attempt.nesting; number != 0; number = nestings[number].outer) visit(nestings[number]);
  }

  ThreadOrder thread_order;
  std::uint64_t suppressed = 0;
  std::vector<Nesting> nestings{{}};  ///< The first stands for holding nothing.
  std::vector<Attempt> attempts;
  EventIndex given_up_at = log::kNoEvent;  ///< If there were too many nestings, the first wait that was left out.
};

LockAttempts collect_attempts(const Analysis& analysis, const LockFacts& facts);

}  // namespace ringside::analysis
