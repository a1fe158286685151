// Loops and waits: which spin, and which can never end.
//
// A thread that repeats itself is *probed*: it is given the same answers, round after round, apart from the graph. If
// it leaves the loop, the loop is bounded, and is explored round by round. If its stack, registers and writes come out
// the same twice, or it only counts for millions of rounds, it spins. It then stays put, and the search finds the
// executions in which it goes on by changing what its last rounds read.
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "explore/run/execution.hpp"

namespace ringside::explorer {
namespace {

using Cycle = std::span<const LoopWatch::Record>;

constexpr std::uint32_t kOperationsOfFirstProbe = 4'000'000;
constexpr std::uint32_t kRoundsOfLaterProbes = 300;
// The simulated clock runs ever faster in a loop, so any deadline is long past by then.
constexpr std::uint32_t kMostClockReadings = 20'000;
constexpr std::chrono::seconds kLongestProbe{5};

}  // namespace

Loop Execution::probe(Thread& thread) {
  const Cycle cycle = thread.loop.cycle();
  const std::uint64_t loop = cycle.front().signature;
  const std::uint32_t rounds = counting_spins_.contains(loop)
                                   ? kRoundsOfLaterProbes
                                   : kOperationsOfFirstProbe / static_cast<std::uint32_t>(cycle.size());
  const std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::now() + kLongestProbe;
  const std::uint32_t readings_before = thread.clock_readings;
  std::string state;
  std::string previous_state;
  for (std::uint32_t round = 1; round <= rounds; ++round) {
    for (const LoopWatch::Record& record : cycle) {
      if (stop_ || thread.loop.signature() != record.signature) return Loop::bounded;
      thread.reply = record.reply;
      resume(thread);
    }
    if (round <= kRoundsOfLaterProbes && !stop_) {
      state.assign(thread.fiber.stack_in_use().begin(), thread.fiber.stack_in_use().end());
      state += std::to_string(thread.clock_readings);
      for (const auto& [address, before] : overwritten_by_probe_) state += *pointer_to<char>(address);
      if (state == previous_state) return Loop::spins;
      state.swap(previous_state);
    } else if (thread.clock_readings - readings_before > kMostClockReadings ||
               (round % 4096 == 0 && std::chrono::steady_clock::now() > deadline)) {
      break;
    }
  }
  if (stop_ || thread.loop.signature() != loop) return Loop::bounded;
  counting_spins_.insert(loop);
  return Loop::spins;
}

void Execution::probe_if_repeating(Thread& thread) {
  if (!thread.loop.is_repeating() || stop_ || thread.status != Thread::Status::ready || thread.in_bounded_loop) return;
  const Operation pending = thread.pending;
  overwritten_by_probe_.clear();
  probing_ = true;
  const Loop verdict = probe(thread);
  probing_ = false;
  graph_[graph_.last_of(thread.number)].step.loop = verdict;
  if (verdict == Loop::bounded) {
    failure_.reset();
    stop_ = Ending::run_again;
    return;
  }
  for (const auto& [address, before] : overwritten_by_probe_) *pointer_to<char>(address) = before;
  thread.pending = pending;
  thread.status = Thread::Status::spinning;
}

// A bounded loop that only reads, and is too long to explore, runs out on the values that it has.
void Execution::skip_long_loop(Thread& thread) {
  const Cycle cycle = thread.loop.cycle();
  if (std::ranges::any_of(cycle, [](const LoopWatch::Record& record) { return record.reply.wrote; })) return;
  cut_a_long_loop_ = true;
  const bool was_tracing = std::exchange(tracing_, false);
  for (std::size_t next = 0;
       !stop_ && thread.status == Thread::Status::ready && thread.loop.signature() == cycle[next].signature;
       next = (next + 1) % cycle.size()) {
    thread.reply = cycle[next].reply;
    resume(thread);
  }
  tracing_ = was_tracing;
  thread.in_bounded_loop = false;
  thread.loop.arrive();
}

bool Execution::is_in_a_spin(const Event& write) const {
  const Thread& writer = *threads_[write.thread()];
  if (!writer.loop.is_repeating() || writer.status == Thread::Status::blocked ||
      writer.status == Thread::Status::finished)
    return false;
  return write.index >= graph_[writer.loop.last_two_cycles().front().event].index;
}

bool Execution::waits_on_old_value(const Thread& thread) const {
  const auto is_old = [&](const Event& read, bool took_a_lock) {
    for (const EventId id : graph_.location(read.location).writes) {
      const Event& write = graph_[id];
      if (write.thread() == thread.number) continue;
      // A spinner's writes recur. Its taking and giving back a lock is no news to one that gets the lock too.
      const bool is_news =
          is_in_a_spin(write) ? write.value != read.value && !took_a_lock : write.rank > graph_.rank_of(read.step.link);
      if (is_news) return true;
    }
    return false;
  };
  if (thread.status == Thread::Status::blocked) return is_old(graph_[graph_.last_of(thread.number)], false);
  return std::ranges::any_of(thread.loop.cycle(), [&](const LoopWatch::Record& record) {
    const Event& event = graph_[record.event];
    return event.kind == EventKind::read && is_old(event, event.operation.size == 0 && record.reply.wrote);
  });
}

Failure::Party Execution::describe_stuck(const Thread& thread) const {
  if (thread.status == Thread::Status::stalled) return {thread.number, thread.last_trace, "keeps reading"};
  if (thread.status == Thread::Status::spinning) return {thread.number, thread.pending.trace, "spins on"};
  if (thread.next_kind == EventKind::join) {
    return {thread.number, thread.pending.trace,
            fmt::format("waits to join thread {}", thread.pending.joined_thread())};
  }
  const auto holder = std::ranges::find_if(started_, [&](const Thread* other) {
    return std::ranges::count(other->holds, thread.pending.address, &Thread::Hold::lock) != 0;
  });
  if (holder == started_.end()) return {thread.number, thread.pending.trace, "waits for a signal on"};
  return {thread.number, thread.pending.trace,
          *holder == &thread ? "waits for itself to unlock"
                             : fmt::format("waits for thread {} to unlock", (*holder)->number)};
}

Ending Execution::judge_stuck_threads() {
  std::vector<const Thread*> stuck;
  for (const Thread* const thread : started_) {
    const bool waits = thread->status == Thread::Status::blocked || thread->status == Thread::Status::spinning;
    if (thread->status == Thread::Status::pruned || (waits && waits_on_old_value(*thread))) return Ending::redundant;
    if (thread->status != Thread::Status::finished) stuck.push_back(thread);
  }
  if (stuck.empty()) return Ending::complete;

  // Those that wait to join are only caught up in it.
  std::ranges::stable_partition(stuck, [](const Thread* thread) { return thread->status != Thread::Status::ready; });
  Failure failure{Verdict::deadlock, "no thread can go on"};
  for (const Thread* const thread : stuck) {
    if (thread->status == Thread::Status::spinning)
      failure = {Verdict::endless_spin, "nothing can end the loop", failure.parties};
    if (thread->status == Thread::Status::stalled) {
      failure = {Verdict::endless_spin,
                 "a thread read plain memory 50 million times without a write or an atomic operation", failure.parties};
    }
    failure.parties.push_back(describe_stuck(*thread));
  }
  for (const Thread* const thread : started_)
    failure.rests_on.counts[thread->number] = static_cast<std::int16_t>(graph_.count_of(thread->number));
  fail(std::move(failure));
  return Ending::failed;
}

}  // namespace ringside::explorer
