#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <ringside/schedule.hpp>
#include <ringside/types.hpp>

namespace ringside {

/// Totals over the finished instances of a scope, on all threads.
struct ScopeTotals {
  ScopeId id{};
  std::uint64_t count = 0;
  std::uint64_t open = 0;  ///< Instances begun and not ended, which are in no other figure.
  Duration total{};
  Duration self{};  ///< The total without the scopes nested inside.
  OffCpu off_cpu;   ///< Nested scopes included.
};

struct EndedScope {
  ScopeId id{};
  Duration length{};
};

/// Nests scopes on their threads. Takes each thread's events in time order.
class ScopeTracker {
 public:
  void begin(Time time, ThreadId thread, ScopeId scope);
  /// Ends the thread's innermost scope. Empty, and no change, when it has none.
  std::optional<EndedScope> end(Time time, ThreadId thread, const Schedule& schedule);
  /// Leaves the thread's scopes open for good, as when their ends were lost.
  void abandon(ThreadId thread) { stacks_.erase(thread); }

  /// In order of first appearance.
  [[nodiscard]] std::span<const ScopeTotals> scopes() const noexcept { return scopes_; }

 private:
  struct OpenScope {
    std::size_t place;
    Time from;
    Duration children;
  };

  std::vector<ScopeTotals> scopes_;
  std::unordered_map<ScopeId, std::size_t> places_;
  std::unordered_map<ThreadId, std::vector<OpenScope>> stacks_;
};

}  // namespace ringside
