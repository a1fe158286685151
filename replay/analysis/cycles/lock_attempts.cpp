#include "analysis/cycles/lock_attempts.hpp"

#include <optional>
#include <utility>

#include "analysis/cycles/nesting_path.hpp"
#include "analysis/cycles/numbering.hpp"
#include "analysis/gap_tracker.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;

/// A lock and its mode, inside a nesting. An attempt's key has the thread too.
struct LockInNesting {
  std::uint32_t nesting = 0;
  std::uint32_t lock_and_mode = 0;
  ThreadId thread{};

  [[nodiscard]] std::uint64_t hash() const noexcept {
    return (std::uint64_t{nesting} << 32 | lock_and_mode) + raw(thread) * std::uint64_t{0xD6E8'FEB8'6659'FD93};
  }
  friend bool operator==(const LockInNesting&, const LockInNesting&) = default;
};

LockInNesting key_of(std::uint32_t nesting, LockId lock, bool shared, ThreadId thread = {}) noexcept {
  return {nesting, raw(lock) << 1 | (shared ? 1 : 0), thread};
}

std::optional<ThreadId> owner_after(const LockTimeline& lock, std::uint32_t event) noexcept {
  const std::optional<Ownership> ownership = lock.ownership_after(EventIndex{event});
  return ownership ? std::optional(ownership->owner) : std::nullopt;
}

/// Who holds a lock is read from its timeline, so recursion, overlaps and foreign releases follow the engine's rules.
class Collector {
 public:
  explicit Collector(const Analysis& analysis)
      : analysis_(analysis),
        paths_(analysis.log.threads.size()),
        gaps_(analysis.log.threads.size()),
        event_counts_(analysis.locks.size()),
        allowance_(4'000'000 + std::uint64_t{2} * analysis.log.events.size()) {}

  LockAttempts collect() && {
    analysis_.order.for_each([&](const Event& event, EventIndex index) {
      if (event.is_lock_event()) return observe(event, index);
      gaps_.observe(event);
    });
    return std::move(result_);
  }

 private:
  void observe(const Event& event, EventIndex index) {
    const LockTimeline& lock = analysis_.locks[raw(event.lock())];
    const std::uint32_t number = event_counts_[raw(event.lock())]++;
    NestingPath& path = paths_[raw(event.thread)];
    switch (event.kind()) {
      case EventKind::wait:
      case EventKind::wait_shared:
        // After a gap the thread may hold a lock that we did not see it take: a gate, or the lock that it waits for.
        // Either would make the order harmless.
        if (path.empty() || gaps_.has_had_gap(event.thread)) break;
        if (owner_after(lock, number) != event.thread) add_attempt(event, index, path);
        break;
      case EventKind::obtain:
      case EventKind::release:
        hand_over(event.lock(), number == 0 ? std::nullopt : owner_after(lock, number - 1), owner_after(lock, number));
        break;
      case EventKind::obtain_shared:
        if (!path.has(event.lock(), true)) path.add(event.lock(), true);
        break;
      case EventKind::release_shared:
        if (!lock.sender_holds_shared_after(EventIndex{number})) path.remove(event.lock(), true);
        break;
      default: break;
    }
  }

  void hand_over(LockId lock, std::optional<ThreadId> from, std::optional<ThreadId> to) {
    if (from == to) return;
    if (from) paths_[raw(*from)].remove(lock, false);
    if (to) paths_[raw(*to)].add(lock, false);
  }

  void add_attempt(const Event& event, EventIndex index, NestingPath& path) {
    if (steps_ > allowance_) {
      if (result_.given_up_at == log::kNoEvent) result_.given_up_at = index;
      return;
    }
    const std::uint32_t nesting = path.nesting([&](std::uint32_t outer, const NestingPath::Hold& hold) {
      ++steps_;
      const std::uint32_t number = nestings_.number_of(key_of(outer, hold.lock, hold.shared)) + 1;
      if (number == result_.nestings.size()) result_.nestings.push_back({outer, hold.lock, hold.shared});
      return number;
    });
    const bool shared = event.kind() == EventKind::wait_shared;
    if (attempts_.number_of(key_of(nesting, event.lock(), shared, event.thread)) == result_.attempts.size()) {
      result_.attempts.push_back({event.thread, nesting, event.lock(), shared, index});
    }
  }

  const Analysis& analysis_;
  std::vector<NestingPath> paths_;  ///< By ThreadId.
  GapTracker gaps_;
  std::vector<std::uint32_t> event_counts_;  ///< By LockId: the events seen so far.
  Numbering<LockInNesting> nestings_;
  Numbering<LockInNesting> attempts_;
  std::uint64_t steps_ = 0;
  std::uint64_t allowance_;
  LockAttempts result_;
};

}  // namespace

LockAttempts collect_attempts(const Analysis& analysis) { return Collector(analysis).collect(); }

}  // namespace ringside::analysis
