#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <ringside/schedule.hpp>
#include <ringside/types.hpp>

namespace ringside {

struct ScopeInstance {
  struct Child {
    ScopeId id{};
    TimeAndCount total;
  };

  ThreadId thread{};
  Time from{};
  Duration length{};
  Duration self{};
  Duration lock_wait{};
  std::vector<Child> children;  ///< The scopes directly inside it; at most the kMostChildren longest.
  OffCpu off_cpu;
};

/// Totals over the finished instances of a scope, on all threads.
struct ScopeTotals {
  ScopeId id{};
  std::uint64_t count = 0;
  std::uint64_t open = 0;  ///< Instances begun and not ended, which are in no other figure.
  Duration total{};
  Duration self{};                     ///< The total without the scopes nested inside.
  Duration lock_wait{};                ///< Nested scopes included.
  OffCpu off_cpu;                      ///< Nested scopes included.
  std::vector<ScopeInstance> longest;  ///< Longest first. Ties go to the instance that ended first.
};

/// A node of the call tree: a scope, as reached through one chain of enclosing scopes.
struct ScopeCall {
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  ScopeId id{};
  std::uint32_t parent = kNone;  ///< An index in calls(), smaller than this node's.
  std::uint64_t count = 0;
  Duration total{};
  Duration self{};
  Duration longest{};
  ThreadId longest_on{};
  Time longest_from{};
};

struct EndedScope {
  ScopeId id{};
  Duration length{};
};

/// Nests scopes on their threads. Takes each thread's events in time order.
class ScopeTracker {
 public:
  static constexpr std::size_t kLongestKept = 5;
  static constexpr std::size_t kMostChildren = 64;
  static constexpr std::size_t kMostCalls = 100'000;

  /// `lost` is the thread's running total of time lost to locks.
  void begin(Time time, ThreadId thread, ScopeId scope, Duration lost = {});
  /// Ends the thread's innermost scope. Empty, and no change, when it has none.
  std::optional<EndedScope> end(Time time, ThreadId thread, const Schedule& schedule, Duration lost = {});
  /// Leaves the thread's open scopes unfinished, for when their end events were lost.
  void abandon(ThreadId thread) { stacks_.erase(thread); }

  /// In order of first appearance.
  [[nodiscard]] std::span<const ScopeTotals> scopes() const noexcept { return scopes_; }
  /// The call tree. Once it has kMostCalls nodes, new chains are left out.
  [[nodiscard]] std::span<const ScopeCall> calls() const noexcept { return calls_; }

 private:
  struct OpenScope {
    std::size_t place;
    std::uint32_t call;
    Time from;
    Duration lost_before;
    std::size_t first_child;  ///< In its stack's `children`.
    Duration in_children{};
  };
  struct Stack {
    std::vector<OpenScope> open;
    std::vector<ScopeInstance::Child> children;
    /// Children beyond a scope's first kMostChildren, keyed by the parent's depth. A list would take quadratic time.
    std::map<std::pair<std::size_t, ScopeId>, TimeAndCount> further_children;
  };

  std::uint32_t call_of(const Stack& stack, ScopeId scope);
  static std::span<const ScopeInstance::Child> greatest_children(Stack& stack, const OpenScope& ended);
  static void add_child(Stack& stack, ScopeId scope, Duration length);

  std::vector<ScopeTotals> scopes_;
  std::vector<ScopeCall> calls_;
  std::unordered_map<ScopeId, std::size_t> places_;
  std::unordered_map<std::uint64_t, std::uint32_t> call_numbers_;  ///< By parent and scope.
  std::unordered_map<ThreadId, Stack> stacks_;
};

}  // namespace ringside
