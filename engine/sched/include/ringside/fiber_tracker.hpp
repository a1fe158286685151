#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <ringside/schedule.hpp>
#include <ringside/types.hpp>

namespace ringside {

struct FiberInterval {
  Time from{};
  std::optional<Time> to;
  ThreadId host{};
};

struct Fiber {
  FiberId id{};
  std::optional<FiberInterval> last;
  std::uint64_t attaches = 0;
  Duration attached{};  ///< Over closed intervals.
  /// The part of `attached` during which the host ran. A host that no switch mentions counts as always running.
  Duration running{};
};

/// Follows fibers from host to host. Takes each fiber's events in time order.
class FiberTracker {
 public:
  /// False when the fiber was still attached; that interval ends here.
  bool attach(Time time, ThreadId host, FiberId fiber, const Schedule& schedule);
  /// False, and no change, when the fiber is not attached to this host.
  bool detach(Time time, ThreadId host, FiberId fiber, const Schedule& schedule);

  /// In order of first appearance.
  [[nodiscard]] std::span<const Fiber> fibers() const noexcept { return fibers_; }

 private:
  Fiber& fiber_of(FiberId id);

  std::vector<Fiber> fibers_;
  std::unordered_map<FiberId, std::size_t> places_;
};

}  // namespace ringside
