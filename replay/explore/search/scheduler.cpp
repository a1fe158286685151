#include "explore/search/scheduler.hpp"

#include <array>
#include <bit>

#include "explore/search/turns.hpp"

namespace ringside::explorer {
namespace {

/// Null unless the thread is blocked or idle after a read.
const Event* last_read_of(const Thread& thread, const Graph& graph) {
  if (thread.status != Thread::Status::blocked && !thread.loop.has_failed()) return nullptr;
  const Event& last = graph[graph.last_of(thread.number)];
  const Event& read = last.kind == EventKind::update_write ? graph[last.previous] : last;
  return read.kind == EventKind::read ? &read : nullptr;
}

bool may_hide_a_race(const Thread& stuck) { return stuck.loop.has_failed() && !FailedRounds::hides_no_race(stuck); }

/// The writes that have overwritten what a stuck thread read. Only the first such write of each thread is kept.
class MissedWrites {
 public:
  void add_those_missed_by(const Thread& stuck, const Graph& graph) {
    const Event* const stuck_read = last_read_of(stuck, graph);
    if (stuck_read == nullptr) return;
    const Event& read = *stuck_read;
    for (int rank = graph.rank_of(read.step.link) + 1; rank <= graph.newest_rank(read.location); ++rank) {
      const Event& write = graph[graph.write_at(read.location, rank)];
      if (write.value == read.value) continue;
      if (may_hide_a_race(stuck)) return;
      is_hopeless_ |= write.step.stamp < read.step.stamp;
      const std::uint32_t bit = 1U << write.thread();
      if ((writers_ & bit) == 0 || write.index < first_[write.thread()]) first_[write.thread()] = write.index;
      writers_ |= bit;
    }
  }

  [[nodiscard]] bool is_empty() const { return writers_ == 0; }
  /// Whether a read was given an old value when it was added. Nothing can revisit or delete such a read.
  [[nodiscard]] bool is_hopeless() const { return is_hopeless_; }
  [[nodiscard]] bool meets(const View& view) const {
    for (std::uint32_t rest = writers_; rest != 0; rest &= rest - 1) {
      const ThreadNumber writer = static_cast<ThreadNumber>(std::countr_zero(rest));
      if (view.has(writer, first_[writer])) return true;
    }
    return false;
  }

 private:
  std::uint32_t writers_ = 0;
  std::array<std::int16_t, kMaxThreads> first_{};
  bool is_hopeless_ = false;
};

}  // namespace

std::uint32_t latest_worth_revisiting(Execution& execution, const NewWrite& write) {
  const Graph& graph = execution.graph();
  std::uint32_t latest = write.step.stamp;
  for (const Thread* const thread : execution.threads().started()) {
    const Event* const read = last_read_of(*thread, graph);
    if (read == nullptr || read->location != write.location || read->value == write.value || read->step.stamp >= latest)
      continue;
    const int follows = write.is_update ? graph.rank_of(write.step.link)
                                        : execution.rules().oldest_visible_to(execution.threads()[write.step.thread]);
    if (follows >= graph.rank_of(read->step.link) && !may_hide_a_race(*thread)) latest = read->step.stamp;
  }
  return latest;
}

Thread* schedule(Execution& execution) {
  const Graph& graph = execution.graph();
  MissedWrites missed;
  for (Thread* const thread : execution.threads().started()) {
    if (thread->status == Thread::Status::mid_update) return thread;
    missed.add_those_missed_by(*thread, graph);
  }
  // A thread that would only block goes last, since what it waits for may have come by then.
  Thread* would_block = nullptr;
  for (Thread* const thread : execution.threads().started()) {
    if (missed.is_hopeless()) break;
    if (!execution.threads().can_step(*thread) || missed.meets(graph.porf_after(graph.last_of(thread->number))))
      continue;
    if (can_go(execution, *thread)) return thread;
    if (would_block == nullptr) would_block = thread;
  }
  if (would_block != nullptr) return would_block;
  if (!missed.is_empty()) execution.outcome().abandon();
  Thread* const timed_out = execution.stuck_judge().next_to_time_out();
  if (timed_out == nullptr || !execution.is_running() || execution.stuck_judge().is_redundant()) return nullptr;
  Execution::prepare_to_expire(*timed_out);
  return timed_out;
}

}  // namespace ringside::explorer
