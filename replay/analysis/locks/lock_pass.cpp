#include "analysis/locks/lock_pass.hpp"

#include <algorithm>

#include "analysis/locks/families.hpp"
#include "analysis/locks/lifetimes.hpp"
#include "analysis/locks/meter.hpp"
#include "analysis/locks/row_filter.hpp"
#include "analysis/parallel.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;
using log::Finding;
using log::FindingKind;

struct LiveLock {
  LockMeter meter;
  std::uint32_t events_left;
  std::unique_ptr<LockWatcher> watcher;
  bool misses_a_hold = false;
};

/// What the workers of one pass share. Each touches only the entries of its own locks.
struct PassTables {
  explicit PassTables(const Analysis& analysis)
      : lifetimes(analysis.order), event_counts(analysis.log.locks.size()), slots(event_counts.size()) {
    analysis.order.for_each(log::Kinds::of_locks(),
                            [&](const Event& event, EventIndex) { ++event_counts[raw(event.lock())]; });
  }

  Lifetimes lifetimes;
  std::vector<std::uint32_t> event_counts;  ///< By LockId.
  std::vector<std::uint32_t> slots;         ///< By LockId: the lock's index in its worker's LiveLocks, plus one.
};

class LiveLocks {
 public:
  LiveLocks(PassTables& tables, const Metering& metering, Observer* observer)
      : tables_(tables), metering_(metering), observer_(observer) {}

  LiveLock& operator[](LockId id) {
    const std::uint32_t slot = tables_.slots[raw(id)];
    return slot != 0 ? *locks_[slot - 1] : open(id);
  }

  void close(LockId id) {
    free_slots_.push_back(tables_.slots[raw(id)]);
    locks_[free_slots_.back() - 1].reset();
  }

 private:
  LiveLock& open(LockId id) {
    if (free_slots_.empty()) {
      locks_.emplace_back();
      free_slots_.push_back(static_cast<std::uint32_t>(locks_.size()));
    }
    std::unique_ptr<LiveLock>& lock = locks_[(tables_.slots[raw(id)] = free_slots_.back()) - 1];
    free_slots_.pop_back();
    lock = std::make_unique<LiveLock>(LiveLock{{id, metering_}, tables_.event_counts[raw(id)]});
    if (observer_ != nullptr) lock->watcher = observer_->watch(id, lock->meter.timeline());
    return *lock;
  }

  PassTables& tables_;
  const Metering& metering_;
  Observer* observer_;
  std::vector<std::unique_ptr<LiveLock>> locks_;
  std::vector<std::uint32_t> free_slots_;
};

bool is_marking(const Event& event) noexcept {
  return event.site() && (event.is_wait() || event.is_obtain() || event.kind() == EventKind::mark);
}

FindingKind finding_kind_of(LockAnomaly anomaly) {
  if (anomaly == LockAnomaly::overlap) return FindingKind::overlap;
  return anomaly == LockAnomaly::foreign_release ? FindingKind::foreign_release : FindingKind::unmatched_release;
}

/// Keeps the open locks, and the costliest of the others.
void prune(std::vector<LockResult>& locks) {
  std::ranges::sort(locks, is_costlier);
  const std::size_t kept = std::min(locks.size(), Analysis::kCostliestLocks);
  locks.erase(std::remove_if(locks.begin() + static_cast<std::ptrdiff_t>(kept), locks.end(),
                             [](const LockResult& lock) { return !lock.is_open; }),
              locks.end());
}

/// The locks that one worker replays.
class alignas(64) LockPartition {
 public:
  LockPartition(Analysis& result, PassTables& tables, LockFacts& facts, std::size_t number, Observer* observer)
      : row_filter(result.rows),
        result_(result),
        tables_(tables),
        facts_(facts),
        metering_{result.detail == Detail::history ? LockTimeline::Keeps::history : LockTimeline::Keeps::figures,
                  result.schedule,
                  result.selection,
                  result.log.sites.size() != 0 || !result.schedule.threads().empty(),
                  nullptr,
                  result.log.scopes.size() != 0 ? &facts.losses[number] : nullptr},
        live_(tables, metering_, observer) {}

  void apply(const Event& event, EventIndex index, std::uint32_t rank) {
    LiveLock& lock = live_[event.lock()];
    if (event.kind() != EventKind::mark) append(lock, event, index, rank);
    if (is_marking(event) && !lock.meter.mark(event.thread, *event.site()))
      findings.push_back({FindingKind::orphan_mark, event.line, index});
    if (--lock.events_left == 0) retire(event.lock());
  }

  void retire(LockId id) {
    LiveLock& lock = live_[id];
    LockMeter& meter = lock.meter;
    if (lock.watcher) lock.watcher->finish();
    LockResult finished = meter.finish(tables_.lifetimes.end_of(meter.timeline()));
    facts_.has_several_users[raw(id)] = finished.users.size() > 1 ? 1 : 0;
    reader_intervals += meter.reader_intervals;
    const Selection& selection = result_.selection;
    if (finished.is_selected && !row_filter.leaves_out(finished, result_.log, selection)) {
      families.add(selection.names_locks() ? result_.log.locks[id] : result_.log.locks.family(id), finished,
                   meter.waits, meter.holds, lock.misses_a_hold, selection);
    }
    const bool keeps_all = result_.detail != Detail::families;
    if (keeps_all || finished.is_open || !has_pruned_ || is_costlier(finished, locks[Analysis::kCostliestLocks - 1])) {
      finished.cost.waits = meter.waits.spread();
      finished.cost.holds = meter.holds.spread();
      (keeps_all ? result_.locks[raw(id)] : locks.emplace_back()) = std::move(finished);
    }
    if (locks.size() >= prune_at_) {
      prune(locks);
      has_pruned_ = true;
      prune_at_ = 2 * locks.size();
    }
    if (result_.detail == Detail::history) result_.timelines[raw(id)] = std::move(meter).take_timeline();
    live_.close(id);
  }

  std::vector<Finding> findings;
  std::vector<LockResult> locks;
  FamilyTally families;
  RowFilter row_filter;
  std::vector<bool> changes_no_hold;
  std::uint64_t reader_intervals = 0;

 private:
  void append(LiveLock& lock, const Event& event, EventIndex index, std::uint32_t rank) {
    const LockTimeline& timeline = lock.meter.timeline();
    const LockThread* const sender = timeline.find(event.thread);
    const LockState sender_was = sender == nullptr ? LockState::none : timeline.state_now(*sender);
    const bool sender_owned = sender != nullptr && sender->owns();
    const bool had_owner = timeline.ownership().has_value();
    const LockOutcome outcome = lock.meter.add(event, index);
    if (lock.watcher) lock.watcher->observe(event, sender_was);
    if (outcome.anomaly != LockAnomaly::none) report(lock, outcome, event, index);
    if ((event.kind() == EventKind::obtain && sender_owned) ||
        (event.kind() == EventKind::release && (!had_owner || timeline.ownership())) ||
        (event.kind() == EventKind::release_shared && timeline.find(event.thread)->holds_shared())) {
      changes_no_hold.resize(rank);
      changes_no_hold.push_back(true);
    }
  }

  void report(LiveLock& lock, const LockOutcome& outcome, const Event& event, EventIndex index) {
    const bool is_excused = outcome.anomaly == LockAnomaly::overlap
                                ? result_.log.declaration_of(event.lock()).value_or(log::LockDeclaration{}).late_release
                                : result_.order.is_gap(index);
    if (is_excused) return;
    const bool has_other = outcome.anomaly != LockAnomaly::unmatched_release;
    lock.misses_a_hold |= !has_other && result_.selection.has(event.thread);
    findings.push_back({finding_kind_of(outcome.anomaly), event.line, index,
                        has_other ? lock.meter.other_hold(outcome) : log::kNoEvent});
  }

  Analysis& result_;
  PassTables& tables_;
  LockFacts& facts_;
  const Metering metering_;
  LiveLocks live_;
  std::size_t prune_at_ = 2 * Analysis::kCostliestLocks;
  bool has_pruned_ = false;
};

/// Assigns each lock to a partition. Busy locks go first, each to the partition with the fewest events so far.
std::vector<std::uint8_t> divide(std::span<const std::uint32_t> event_counts, std::size_t partitions) {
  constexpr std::uint32_t kBusy = 1000;
  std::vector<std::uint32_t> busy;
  for (std::uint32_t lock = 0; lock < event_counts.size(); ++lock) {
    if (event_counts[lock] >= kBusy) busy.push_back(lock);
  }
  std::ranges::stable_sort(busy, std::greater{}, [&](std::uint32_t lock) { return event_counts[lock]; });
  std::vector<std::uint8_t> partition_of(event_counts.size());
  std::vector<std::uint64_t> loads(partitions);
  const auto give = [&](std::uint32_t lock) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += event_counts[lock] + 1;
    partition_of[lock] = static_cast<std::uint8_t>(lightest - loads.begin());
  };
  std::ranges::for_each(busy, give);
  for (std::uint32_t lock = 0; lock < event_counts.size(); ++lock) {
    if (event_counts[lock] < kBusy) give(lock);
  }
  return partition_of;
}

void gather(std::span<const std::unique_ptr<LockPartition>> partitions, Analysis& result, LockFacts& facts) {
  std::vector<Finding> findings;
  for (const std::unique_ptr<LockPartition>& partition : partitions) {
    findings.insert(findings.end(), partition->findings.begin(), partition->findings.end());
    std::ranges::move(partition->locks, std::back_inserter(result.locks));
    if (partition != partitions.front()) partitions.front()->families.add(partition->families);
    result.left_out += partition->row_filter.left_out;
    result.reader_intervals += partition->reader_intervals;
    facts.changes_no_hold.resize(std::max(facts.changes_no_hold.size(), partition->changes_no_hold.size()));
    for (std::size_t rank = 0; rank < partition->changes_no_hold.size(); ++rank) {
      if (partition->changes_no_hold[rank]) facts.changes_no_hold[rank] = true;
    }
  }
  result.families = std::move(partitions.front()->families).ranked();
  if (result.detail == Detail::families) {
    prune(result.locks);
    std::ranges::sort(result.locks, {}, &LockResult::id);
  }
  std::ranges::stable_sort(findings, {}, &Finding::event);
  result.findings.insert(result.findings.end(), findings.begin(), findings.end());
}

}  // namespace

LockFacts measure_locks(Analysis& result, const support::Progress& progress, Observer* observer) {
  // Each partition scans the whole log for its events, so more partitions would gain little.
  constexpr std::size_t kMostPartitions = 8;
  constexpr std::uint32_t kLeastEventsToPartition = 100'000;
  const std::uint32_t lock_count = result.log.locks.size();
  if (result.detail != Detail::families) result.locks.resize(lock_count);
  if (result.detail == Detail::history) result.timelines.resize(lock_count);
  const std::size_t count =
      result.log.events.size() < kLeastEventsToPartition ? 1 : std::min(worker_count(), kMostPartitions);
  LockFacts facts{{}, std::vector<std::uint8_t>(lock_count), std::vector<log::EventStore>(count)};
  PassTables tables(result);
  const std::vector<std::uint8_t> partition_of = divide(tables.event_counts, count);
  std::vector<std::unique_ptr<LockPartition>> partitions(count);
  run_in_parallel(count, [&](std::size_t number) {
    LockPartition& partition =
        *(partitions[number] = std::make_unique<LockPartition>(result, tables, facts, number, observer));
    std::uint32_t rank = 0;
    result.order.for_each(
        log::Kinds::of_locks(),
        [&](const Event& event, EventIndex index) {
          if (partition_of[raw(event.lock())] == number) partition.apply(event, index, rank);
          ++rank;
        },
        "replaying", number == 0 ? progress : support::Progress());
    // A summary of a range leaves out the locks that were used only outside it.
    if (result.detail == Detail::families && result.log.window) return;
    for (std::uint32_t lock = 0; lock < lock_count; ++lock) {
      if (partition_of[lock] == number && tables.event_counts[lock] == 0) partition.retire(LockId{lock});
    }
  });
  gather(partitions, result, facts);
  return facts;
}

void listen_to_locks(const Analysis& analysis, const LockListener& listener) {
  if (analysis.log.locks.size() == 0) return;
  const bool has_few_readers = analysis.reader_intervals <= 1'000'000 + std::uint64_t{4} * analysis.log.events.size();
  const Metering metering{has_few_readers ? LockTimeline::Keeps::states : LockTimeline::Keeps::figures,
                          analysis.schedule, analysis.selection, listener.wait || listener.waiters, &listener};
  PassTables tables(analysis);
  LiveLocks live(tables, metering, nullptr);
  analysis.order.for_each(log::Kinds::of_locks(), [&](const Event& event, EventIndex index) {
    if (!analysis.selection.has(event.lock())) return;
    LiveLock& lock = live[event.lock()];
    if (event.kind() != EventKind::mark) lock.meter.add(event, index);
    if (is_marking(event)) lock.meter.mark(event.thread, *event.site());
    if (--lock.events_left != 0) return;
    lock.meter.finish(tables.lifetimes.end_of(lock.meter.timeline()));
    live.close(event.lock());
    if (listener.finished) listener.finished(event.lock());
  });
}

}  // namespace ringside::analysis
