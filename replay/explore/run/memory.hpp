// The memory that the body uses: its atomic locations, its heap, and the races and bad frees among its accesses.
//
// Real memory always holds the newest value of each atomic, which is what a plain access with no race must see.
#pragma once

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
  void check_access(Range range, Access access);
  void fail_on_conflict(Access earlier, Access access);

  Graph& graph_;
  Outcome& outcome_;
  Shadow shadow_;
  Heap heap_;
  CarryOver carry_over_;
  bool saw_instrumented_access_ = false;
};

}  // namespace ringside::explorer
