#include "explore/run/loops/stuck_judge.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

namespace ringside::explorer {

bool StuckJudge::has_thread(Thread::Status status) const {
  return std::ranges::count(threads_.started(), status, &Thread::status) != 0;
}

// A loop that writes a location in every round reads another thread's value there only if that thread overwrites it in
// between, every time. Under a fair scheduler the loop reads its own write in the end.
bool StuckJudge::misses_own_write(const Thread& thread, const Event& read) const {
  const int round_before = graph_[thread.loop.repetition().front().event].index;
  for (const Event* earlier = &read; earlier->index > round_before;) {
    earlier = &graph_[earlier->previous];
    if (earlier->is_write() && earlier->location == read.location) return earlier->value != read.value;
  }
  return false;
}

bool StuckJudge::is_in_a_spin(const Event& write) const {
  const Thread& writer = threads_[write.thread()];
  if (!writer.loop.is_repeating() || writer.status == Thread::Status::blocked ||
      writer.status == Thread::Status::finished)
    return false;
  return write.index >= graph_[writer.loop.repetition().front().event].index;
}

bool StuckJudge::misses_a_write(const Event& read, bool took_a_lock) const {
  for (const EventId id : graph_.location(read.location).writes) {
    const Event& write = graph_[id];
    if (write.thread() == read.thread()) continue;
    // A spinning thread repeats its writes for ever, so their place in coherence order does not matter: any value other
    // than the one read may yet be seen. But it may lock and unlock in every round, and those writes cannot end the
    // wait of another thread that also gets the lock.
    const bool is_missed =
        is_in_a_spin(write) ? write.value != read.value && !took_a_lock : write.rank > graph_.rank_of(read.step.link);
    if (is_missed) return true;
  }
  return false;
}

bool StuckJudge::waits_on_old_value(const Thread& thread) const {
  if (thread.status == Thread::Status::blocked) return misses_a_write(graph_[graph_.last_of(thread.number)], false);
  return std::ranges::any_of(thread.loop.cycle(), [&](const LoopWatch::Record& record) {
    const Event& event = graph_[record.event];
    if (event.kind != EventKind::read) return false;
    // A loop that calls choose() can get another number in its next round.
    if (event.operation.action == Action::choose) return event.operation.operand > 1;
    const bool is_lock = event.operation.size == 0;
    return misses_a_write(event, is_lock && record.reply.wrote) || (!is_lock && misses_own_write(thread, event));
  });
}

bool StuckJudge::waits_for_another(const Thread& thread) const {
  if (thread.status != Thread::Status::spinning) return thread.status == Thread::Status::blocked;
  const View& seen = graph_.porf_after(graph_.last_of(thread.number));
  return std::ranges::none_of(thread.loop.cycle(), [&](const LoopWatch::Record& record) {
    const Event& read = graph_[record.event];
    return read.kind == EventKind::read && std::ranges::any_of(graph_.location(read.location).writes, [&](EventId id) {
             const Event& write = graph_[id];
             return write.is_in(seen) && write.rank > graph_.rank_of(read.step.link) && write.value != read.value;
           });
  });
}

EventId StuckJudge::last_before_waiting(const Thread& thread) const {
  if (thread.status == Thread::Status::spinning) return graph_[thread.loop.repetition().front().event].previous;
  const EventId last = graph_.last_of(thread.number);
  return thread.status == Thread::Status::blocked ? graph_[last].previous : last;
}

Thread* StuckJudge::next_to_time_out() const {
  Thread* next = nullptr;
  for (Thread* const thread : threads_.started()) {
    if (thread->status == Thread::Status::blocked && thread->deadline_ns &&
        (next == nullptr || thread->deadline_ns < next->deadline_ns))
      next = thread;
  }
  return has_exited() ? nullptr : next;
}

const Thread* StuckJudge::holder_of(Address word) const {
  const std::span<Thread* const> started = threads_.started();
  const auto holder = std::ranges::find_if(
      started, [&](const Thread* thread) { return std::ranges::count(thread->holds, word, &Thread::Hold::lock) != 0; });
  return holder == started.end() ? nullptr : *holder;
}

// A writer takes the readers' words one at a time; see ReaderWords. While it has only some of them, a real lock would
// still admit a reader.
bool StuckJudge::waits_for_partial_write_lock(const Thread& thread) const {
  const Address word = thread.pending.address;
  if (thread.status != Thread::Status::blocked || (word & kThreadBits) == 0) return false;
  const Thread* const holder = holder_of(word);
  return holder != nullptr && holder != &thread && holder->status == Thread::Status::blocked &&
         (holder->pending.address & kThreadBits) != 0 && object_of(holder->pending.address) == object_of(word);
}

Failure::Party StuckJudge::describe(const Thread& thread) const {
  if (thread.status == Thread::Status::stalled) return {thread.number, thread.last_trace, "keeps reading"};
  if (thread.status == Thread::Status::spinning) return {thread.number, thread.pending.trace, "spins on"};
  if (thread.next_kind == EventKind::join) {
    return {thread.number, thread.pending.trace,
            fmt::format("waits to join thread {}", thread.pending.joined_thread())};
  }
  const Thread* const holder = holder_of(thread.pending.address);
  if (holder == nullptr) return {thread.number, thread.pending.trace, "waits for a signal on"};
  if ((thread.pending.address & kSecondWord) != 0)
    return {thread.number, thread.pending.trace,
            fmt::format("waits behind the writer, thread {}, for", holder->number)};
  return {
      thread.number, thread.pending.trace,
      holder == &thread ? "waits for itself to unlock" : fmt::format("waits for thread {} to unlock", holder->number)};
}

bool StuckJudge::is_redundant() const {
  return std::ranges::any_of(threads_.started(), [&](const Thread* thread) {
    const bool waits = thread->status == Thread::Status::blocked || thread->status == Thread::Status::spinning;
    return thread->status == Thread::Status::pruned || (waits && waits_on_old_value(*thread)) ||
           waits_for_partial_write_lock(*thread);
  });
}

std::optional<Failure> StuckJudge::failure() const {
  std::vector<const Thread*> stuck;
  for (const Thread* const thread : threads_.started()) {
    if (thread->status != Thread::Status::finished) stuck.push_back(thread);
  }
  if (stuck.empty() || has_exited()) return std::nullopt;

  // Threads that only wait to join another are not the cause, so they are listed last.
  std::ranges::stable_partition(stuck, [](const Thread* thread) { return thread->status != Thread::Status::ready; });
  Failure failure{Verdict::deadlock, "no thread can go on"};
  for (const Thread* const thread : stuck) {
    if (thread->status == Thread::Status::spinning)
      failure = {Verdict::endless_spin, "nothing can end the loop", failure.parties};
    if (thread->status == Thread::Status::stalled) {
      failure = {Verdict::endless_spin,
                 "a thread read plain memory 50 million times without a write or an atomic operation", failure.parties};
    }
    failure.parties.push_back(describe(*thread));
  }
  for (const Thread* const thread : threads_.started())
    failure.rests_on.counts[thread->number] = static_cast<std::int16_t>(graph_.count_of(thread->number));
  return failure;
}

}  // namespace ringside::explorer
