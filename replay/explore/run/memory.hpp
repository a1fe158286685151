// The memory that the body uses: its atomic locations, its heap, and the races and bad frees among its accesses.
//
// Real memory always holds the newest value of each atomic, which is what a plain access with no race must see.
#pragma once

#include <cstdint>

#include "explore/model/graph.hpp"
#include "explore/run/carry_over.hpp"
#include "explore/run/heap.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/shadow.hpp"
#include "explore/run/thread.hpp"

namespace ringside::explorer {

/// What it finds wrong, it reports to the outcome.
class Memory {
 public:
  Memory(Graph& graph, Outcome& outcome) : graph_(graph), outcome_(outcome) {}

  void begin_search();
  void begin_execution();
  /// Gives the atomics outside the body their first values again, and takes back the heap.
  void end_execution();

  /// Sets the thread's `location` to that of its pending operation, adding one to the graph if it is new. Call it just
  /// before the step: while the thread was suspended, another's plain write may have begun a new location there.
  void locate(Thread& thread);
  /// Carries out the thread's pending operation, which has become this read or write.
  void access_atomically(const Thread& thread, const Event& event);
  /// An access that is no event: a plain read or write, a free, or the use of a lock's own bytes.
  void access(const Thread& thread, Range range, Touch touch, TraceId trace);
  /// Notes such an access for end_execution(), without checking it.
  void note_unchecked(Range range, Touch touch);
  /// The thread has just read the guard of a static variable, and then run or awaited its initialiser. Makes it look as
  /// if that had happened before the body began.
  void settle_guard(Thread& thread, Address guard);

  [[nodiscard]] Heap& heap() { return heap_; }
  [[nodiscard]] const CarryOver& carry_over() const { return carry_over_; }
  /// In any execution of this search.
  [[nodiscard]] bool saw_instrumented_access() const { return saw_instrumented_access_; }

 private:
  static void store_in_memory(Address address, std::uint8_t size, Value value);
  void check_access(Range range, Access access);
  [[gnu::cold]] void fail_on_conflict(Access earlier, Access access);

  Graph& graph_;
  Outcome& outcome_;
  Shadow shadow_;
  Heap heap_;
  CarryOver carry_over_;
  bool saw_instrumented_access_ = false;
};

// Inline, since these run at every access of the body.

inline void Memory::check_access(Range range, Access access) {
  const Access* const earlier = shadow_.record(range, access, graph_.view_after(graph_.last_of(access.thread)));
  if (earlier != nullptr) fail_on_conflict(*earlier, access);
}

inline void Memory::access(const Thread& thread, Range range, Touch touch, TraceId trace) {
  saw_instrumented_access_ |= touch != Touch::atomic_read;
  check_access(range, {thread.number, touch, static_cast<std::int16_t>(graph_.count_of(thread.number)), trace});
  // Only globals and the caller's locals are watched. A heap block that outlives an execution is reached through them.
  if (outcome_.is_running() && !kBodySpace.contains(range.begin) && (touch == Touch::read || touch == Touch::write))
    carry_over_.note(range.begin, thread.number, touch == Touch::write);
}

inline void Memory::access_atomically(const Thread& thread, const Event& event) {
  const Operation& operation = thread.pending;
  if (operation.size == 0) return;
  if (event.is_write() && event.rank == graph_.newest_rank(event.location))
    store_in_memory(operation.address, operation.size, event.value);
  check_access(
      {operation.address, operation.address + operation.size},
      {thread.number, event.is_write() ? Touch::atomic_write : Touch::atomic_read, event.index, operation.trace});
}

}  // namespace ringside::explorer
