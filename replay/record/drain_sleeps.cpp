// The part of Drain that logs which threads are blocked indefinitely, and on whom.
#include <algorithm>
#include <utility>

#include "record/drain.hpp"
#include "record/outside_wakers.hpp"

namespace ringside::record {

using detail::EventKind;
using detail::NameKind;
using detail::StoredEvent;

bool Drain::is_long_ago(Ticks time, Ticks now) const noexcept {
  constexpr double kLongNs = 100e6;
  return static_cast<double>(raw(now) - raw(time)) > kLongNs * region_.ticks_a_ns;
}

void Drain::watch_sleeps(Ticks now) {
  const bool lists_threads = is_long_ago(threads_listed_, now);
  if (lists_threads) threads_listed_ = now;
  std::set<std::uint32_t> listed;
  for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
    const LaneState& lane = lanes_[number];
    if (lane.untimed_sleep && is_long_ago(*lane.untimed_sleep, now)) note_long_sleep(number);
    if (lists_threads && lane.is_alive && lane.sleeps_indefinitely && listed.insert(lane.process).second)
      add_silent_threads(number, now);
  }
  end_silent_threads(now);
  follow_take_overs(now);
}

// Whether only a thread of the sleeper's own process can end its sleep. A signal handler may post a semaphore. It may
// also wake a futex, such as a stop flag, but a thread that sleeps on such a futex is assumed to hold no lock.
bool Drain::needs_own_process(std::uint32_t lane) const {
  const LaneState& sleeper = lanes_[lane];
  if (sleeper.wakers == RecordFlags::kUntimed) return true;
  if (sleeper.wakers == RecordFlags::kSharableFutex && is_in_shared_memory(sleeper.id, region_.controls[lane].futex))
    return false;
  return (sleeper.wakers != RecordFlags::kSemaphore && sleeper.held_locks > 0) ||
         !handles_outside_signals(sleeper.id).value_or(true);
}

// Logs a `block` for an untimed sleep. Only a long sleep can be part of a hang, so short ones get no such event.
void Drain::note_long_sleep(std::uint32_t lane) {
  const std::optional<Ticks> since = std::exchange(lanes_[lane].untimed_sleep, std::nullopt);
  if (!since || !needs_own_process(lane)) return;
  writer_.add(first_stream_ + lane, {*since, EventKind::block, lanes_[lane].thread});
  lanes_[lane].sleeps_indefinitely = true;
}

// A thread that has made no recorded call, such as a timer thread, may still wake a sleeper, so the log must list it.
void Drain::add_silent_threads(std::uint32_t lane, Ticks now) {
  for (const std::uint32_t id : threads_beside(lanes_[lane].id)) {
    if (lives_.is_recorded(id) || !silent_threads_.try_emplace(id, lane).second) continue;
    writer_.name(NameKind::process, id, std::to_string(lanes_[lane].process));
    writer_.add(first_stream_ + lane, {now, EventKind::start, id});
  }
}

void Drain::end_silent_threads(Ticks now) {
  std::erase_if(silent_threads_, [&](const std::pair<const std::uint32_t, std::uint32_t>& silent) {
    const auto [id, lane] = silent;
    if (lives_.is_recorded(id)) return true;
    const bool is_gone = !is_alive(id);
    if (is_gone) writer_.add(first_stream_ + lane, {now, EventKind::exit, id});
    return is_gone;
  });
}

// Moves waiters on a guard to its new initialiser. Each take-over is kept for a while, since a waiter may still name
// the earlier initialiser just after it was replaced.
void Drain::follow_take_overs(Ticks now) {
  for (const TakeOver& change : take_overs_) {
    for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
      LaneState& lane = lanes_[number];
      if (!lane.block || lane.block->subject != change.earlier_initialiser || lane.guard_tag != change.guard_tag ||
          lane.id == change.initialiser)
        continue;
      lane.block->ticks = std::max(lane.block->ticks, change.time);
      lane.block->subject = change.initialiser;
      StoredEvent block = *lane.block;
      block.subject = lives_.number_of(block.subject, block.ticks);
      writer_.add(first_stream_ + number, {block.ticks, EventKind::unblock, lane.thread});
      writer_.add(first_stream_ + number, block);
    }
  }
  std::erase_if(take_overs_, [&](const TakeOver& change) { return is_long_ago(change.time, now); });
}

}  // namespace ringside::record
