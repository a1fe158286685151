#include "analysis/scopes.hpp"

#include <algorithm>
#include <map>

#include "analysis/analysis.hpp"
#include "analysis/locks/lock_pass.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;
using log::FindingKind;

/// Each thread's running total of time lost to locks. Queries must come in time order.
class LossClock {
 public:
  LossClock(std::span<const log::EventStore> losses, std::uint32_t threads) : threads_(threads) {
    for (const log::EventStore& store : losses) {
      if (!store.empty()) cursors_.push_back({&store, 0, store[0]});
    }
  }

  Duration lost_by(ThreadId id, Time time) {
    for (;;) {
      const auto next = std::ranges::min_element(cursors_, {}, [](const Cursor& cursor) { return cursor.event.time; });
      if (next == cursors_.end() || next->event.time > time) break;
      Thread& thread = threads_[raw(next->event.thread)];
      thread = {thread.lost_by(next->event.time), next->event.time, thread.waits + (next->event.is_wait() ? 1 : -1)};
      if (++next->index == next->store->size()) {
        cursors_.erase(next);
      } else {
        next->event = (*next->store)[next->index];
      }
    }
    return threads_[raw(id)].lost_by(time);
  }

 private:
  struct Cursor {
    const log::EventStore* store;
    std::uint32_t index;
    Event event;
  };
  struct Thread {
    [[nodiscard]] Duration lost_by(Time time) const noexcept { return waits > 0 ? lost + elapsed(since, time) : lost; }

    Duration lost{};
    Time since{};
    int waits = 0;
  };

  std::vector<Cursor> cursors_;
  std::vector<Thread> threads_;
};

void add_wait(std::vector<InstanceWait>& waits, LockId lock, const MainHolder& holder, Duration time) {
  constexpr std::size_t kMostWaits = 100;
  const auto same = std::ranges::find_if(
      waits, [&](const InstanceWait& wait) { return wait.lock == lock && wait.holder == holder.thread; });
  InstanceWait& wait = same != waits.end() ? *same : waits.emplace_back(InstanceWait{lock, holder.thread, holder.site});
  const Duration held = std::min(holder.time, time);
  wait.time += time;
  wait.held += held;
  if (held > wait.longest_held) std::tie(wait.holder_site, wait.longest_held) = std::pair(holder.site, held);
  if (waits.size() > kMostWaits) waits.erase(std::ranges::min_element(waits, {}, &InstanceWait::time));
}

// The longest instances are known only now, so finding who kept them waiting takes another pass over the locks.
void find_holders(Analysis& result) {
  struct Wanted {
    Time from;
    Time to;
    Time reach;  ///< The latest `to` of this entry and all earlier ones.
    std::vector<InstanceWait>* waits;
  };
  std::map<ThreadId, std::vector<Wanted>> wanted;
  for (const ScopeTotals& scope : result.scopes.scopes()) {
    for (std::size_t rank = 0; rank < scope.longest.size(); ++rank) {
      const ScopeInstance& instance = scope.longest[rank];
      const Time to = static_cast<Time>(static_cast<std::uint64_t>(instance.from) + raw(instance.length));
      if (instance.lock_wait != Duration{})
        wanted[instance.thread].push_back({instance.from, to, to, &result.instance_waits[{scope.id, rank}]});
    }
  }
  if (wanted.empty()) return;
  for (auto& [thread, instances] : wanted) {
    std::ranges::stable_sort(instances, {}, &Wanted::from);
    for (std::size_t place = 1; place < instances.size(); ++place)
      instances[place].reach = std::max(instances[place].reach, instances[place - 1].reach);
  }
  listen_to_locks(result, {.wait = [&](const ContendedWait& wait) {
                    const std::vector<Wanted>& instances = wanted[wait.interval.thread];
                    std::optional<MainHolder> holder;
                    for (auto instance = std::ranges::upper_bound(instances, wait.interval.from, {}, &Wanted::reach);
                         instance != instances.end() && instance->from < wait.interval.to; ++instance) {
                      const Duration inside = elapsed(std::max(instance->from, wait.interval.from),
                                                      std::min(instance->to, wait.interval.to));
                      if (inside == Duration{}) continue;
                      if (!holder) holder = wait.main_holder();
                      add_wait(*instance->waits, wait.interval.lock, *holder, inside);
                    }
                  }});
  for (auto& [instance, waits] : result.instance_waits)
    std::ranges::stable_sort(waits, std::greater{}, &InstanceWait::time);
}

}  // namespace

void measure_scopes(Analysis& result, std::span<const log::EventStore> losses) {
  const TimeOrder& order = result.order;
  std::vector<Lengths> lengths(result.log.scopes.size());
  LossClock clock(losses, result.log.threads.size());
  const log::Kinds kinds{EventKind::begin, EventKind::end, EventKind::gap, EventKind::attach, EventKind::detach};
  order.for_each(kinds, [&](const Event& event, EventIndex index) {
    if (!result.selection.has(event.thread)) return;
    const auto unless = [&](bool matched, FindingKind kind) {
      if (!matched && !order.is_gap(index)) result.findings.push_back({kind, event.line, index});
    };
    switch (event.kind()) {
      case EventKind::begin:
        result.scopes.begin(event.time, event.thread, event.scope(), clock.lost_by(event.thread, event.time));
        break;
      case EventKind::end: {
        const std::optional<EndedScope> ended =
            result.scopes.end(event.time, event.thread, result.schedule, clock.lost_by(event.thread, event.time));
        if (ended) lengths[raw(ended->id)].add(ended->length);
        unless(ended.has_value(), FindingKind::unmatched_end);
        break;
      }
      case EventKind::gap: result.scopes.abandon(event.thread); break;
      case EventKind::attach:
        unless(result.fibers.attach(event.time, event.thread, event.fiber(), result.schedule),
               FindingKind::unmatched_fiber);
        break;
      default:
        unless(result.fibers.detach(event.time, event.thread, event.fiber(), result.schedule),
               FindingKind::unmatched_fiber);
    }
  });
  for (const Lengths& scope : lengths) {
    result.scope_lengths.push_back(scope.spread());
    result.scope_quantiles.push_back(scope.quantiles(result.scope_lengths.back().count));
  }
  find_holders(result);
}

}  // namespace ringside::analysis
