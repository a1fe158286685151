#include "analysis/cycles/lock_attempts.hpp"

#include <optional>
#include <unordered_map>
#include <utility>

#include "analysis/cycles/nesting_path.hpp"
#include "analysis/cycles/numbering.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;

/// A lock and its mode, inside a nesting. An attempt's key has its thread's era too.
struct LockInNesting {
  std::uint32_t nesting = 0;
  std::uint32_t lock_and_mode = 0;
  ThreadOrder::Era era{};

  [[nodiscard]] std::uint64_t hash() const noexcept {
    return (std::uint64_t{nesting} << 32 | lock_and_mode) + raw(era) * std::uint64_t{0xD6E8'FEB8'6659'FD93};
  }
  friend bool operator==(const LockInNesting&, const LockInNesting&) = default;
};

LockInNesting key_of(std::uint32_t nesting, LockId lock, bool shared, ThreadOrder::Era era = {}) noexcept {
  return {nesting, raw(lock) << 1 | (shared ? 1 : 0), era};
}

/// The engine says which events begin and end holds, so recursion, overlaps and foreign releases follow its rules.
class AttemptCollector {
 public:
  AttemptCollector(const Analysis& analysis, const LockFacts& facts)
      : analysis_(analysis),
        facts_(facts),
        threads_(analysis.log.threads.size()),
        owners_(analysis.log.locks.size(), kNobody),
        allowance_(4'000'000 + std::uint64_t{2} * analysis.log.events.size()),
        result_{ThreadOrder(analysis.log.threads.size())} {}

  LockAttempts collect() && {
    std::size_t rank = 0;
    const log::Kinds of_threads{EventKind::gap, EventKind::start, EventKind::create, EventKind::join};
    analysis_.order.for_each(log::Kinds::of_locks() | of_threads, [&](const Event& event, EventIndex index) {
      Thread& thread = threads_[raw(event.thread)];
      if (thread.unsited_wait) add_unsited_wait(thread, event);
      if (event.names_a_lock()) {
        const bool changes_hold = rank >= facts_.changes_no_hold.size() || !facts_.changes_no_hold[rank];
        ++rank;
        if (facts_.has_several_users[raw(event.lock())] != 0 && changes_hold) observe(event, index, thread);
      } else if (names_another_thread(event.kind())) {
        result_.thread_order.observe(event);
      } else {
        // A `start` begins a new thread under the same name.
        thread.has_had_gap = event.kind() == EventKind::gap;
      }
    });
    for (Thread& thread : threads_) {
      if (thread.unsited_wait) add_unsited_wait(thread, thread.unsited_wait->first);
    }
    return std::move(result_);
  }

 private:
  static constexpr ThreadId kNobody{~std::uint32_t{0}};

  struct Thread {
    NestingPath path;
    bool has_had_gap = false;
    /// A wait whose suppression check is put off, since the thread's next event may supply its site.
    std::optional<std::pair<Event, EventIndex>> unsited_wait;
  };

  void observe(const Event& event, EventIndex index, Thread& thread) {
    NestingPath& path = thread.path;
    switch (event.kind()) {
      case EventKind::wait:
      case EventKind::wait_shared:
        if (path.empty() || owners_[raw(event.lock())] == event.thread) break;
        if (analysis_.suppressions.empty()) return add_attempt(event, index, path);
        thread.unsited_wait = {event, index};
        break;
      case EventKind::obtain: hand_over(event.lock(), event.thread); break;
      case EventKind::release: hand_over(event.lock(), kNobody); break;
      case EventKind::obtain_shared:
        if (!path.has(event.lock(), true)) path.add(event.lock(), true);
        break;
      case EventKind::release_shared: path.remove(event.lock(), true); break;
      default: break;
    }
  }

  void hand_over(LockId lock, ThreadId to) {
    const ThreadId from = std::exchange(owners_[raw(lock)], to);
    if (from != kNobody) threads_[raw(from)].path.remove(lock, false);
    if (to != kNobody) threads_[raw(to)].path.add(lock, false);
  }

  void add_unsited_wait(Thread& thread, const Event& next) {
    const auto [wait, index] = *std::exchange(thread.unsited_wait, std::nullopt);
    const std::optional<SiteId> site =
        wait.site() || !next.names_a_lock() || next.lock() != wait.lock() ? wait.site() : next.site();
    const auto is_covered = [&](auto subject, auto& known) {
      const auto [entry, is_new] = known.try_emplace(subject);
      if (is_new) entry->second = analysis_.suppressions.covers(log::FindingKind::lock_order, analysis_.log, subject);
      return entry->second;
    };
    if (is_covered(wait.lock(), covered_locks_) || is_covered(site, covered_sites_)) {
      ++result_.suppressed;
    } else if (!thread.path.empty()) {
      add_attempt(wait, index, thread.path);
    }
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
    const ThreadOrder::Era era = result_.thread_order.era_of(event.thread);
    if (attempts_.number_of(key_of(nesting, event.lock(), shared, era)) == result_.attempts.size()) {
      result_.attempts.push_back(
          {event.thread, nesting, event.lock(), shared, index, era, threads_[raw(event.thread)].has_had_gap});
    }
  }

  const Analysis& analysis_;
  const LockFacts& facts_;
  std::vector<Thread> threads_;   ///< By ThreadId.
  std::vector<ThreadId> owners_;  ///< By LockId.
  std::unordered_map<LockId, bool> covered_locks_;
  std::unordered_map<std::optional<SiteId>, bool> covered_sites_;
  Numbering<LockInNesting> nestings_;
  Numbering<LockInNesting> attempts_;
  std::uint64_t steps_ = 0;
  std::uint64_t allowance_;
  LockAttempts result_;
};

}  // namespace

LockAttempts collect_attempts(const Analysis& analysis, const LockFacts& facts) {
  return AttemptCollector(analysis, facts).collect();
}

}  // namespace ringside::analysis
