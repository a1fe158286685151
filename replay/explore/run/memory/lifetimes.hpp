// Whether the memory that an access touches holds a live object: on the heap, on a stack, or as a lock.
//
// The end of a lifetime is checked from both sides, since the search runs two unordered accesses in only one order. An
// access looks for an earlier free or scope exit. A free or scope exit looks for an earlier access that does not happen
// before it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "explore/model/graph.hpp"
#include "explore/run/memory/annotated_order.hpp"
#include "explore/run/memory/heap.hpp"
#include "explore/run/memory/shadow.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/threads/thread_table.hpp"

namespace ringside::explorer {

/// Failures are reported to the Outcome.
class Lifetimes {
 public:
  Lifetimes(const Graph& graph, const ThreadTable& threads, Heap& heap, Shadow& shadow, AnnotatedOrder& order,
            Outcome& outcome)
      : graph_(graph), threads_(threads), heap_(heap), shadow_(shadow), order_(order), outcome_(outcome) {}

  /// Restores the locks outside the body that the execution destroyed, just as atomics there are restored.
  void end_execution();

  [[nodiscard]] bool has_destroyed_outside() const { return !destroyed_.empty(); }

  /// An access that the thread makes between two of its events.
  [[nodiscard]] Access next_access(const Thread& thread, Touch touch, TraceId trace) const {
    return {thread.number, touch, Access::Standing::no_event, static_cast<std::int16_t>(graph_.count_of(thread.number)),
            trace};
  }
  bool check_alive(Range range, Access access);
  /// Whether the bytes are still as the heap, or g++, filled them.
  [[nodiscard]] bool is_uninitialised(Range range);

  /// With `is_checked`, every earlier access to the range must happen before the free.
  void free(Range range, Access access, bool is_checked);
  /// The thread returns from a function, and its stack below `top` dies.
  void leave_frame(Thread& thread, Address top, TraceId trace);
  void end_thread(Thread& thread, TraceId trace);
  /// Forgets the stack and the thread_locals of an ended thread, whose number is given out again.
  void forget_thread(ThreadNumber number);

  /// These take a lock, condition variable, semaphore or barrier.
  void check_constructed(Address object, Access access);
  void mark_destroyed(Address object);

  [[gnu::cold]] void fail_on_conflict(Access earlier, Access access,
                                      std::string_view message = "nothing orders these two accesses");
  [[gnu::cold]] void fail_on_uninitialised(Access access, std::string_view message);

 private:
  struct Destroyed {
    Address object;
    std::uint32_t first_bytes;
  };

  bool check_foreign_local(Range range, Access access);
  [[gnu::cold]] void fail_on_heap(Range range, Access access);
  void end_locals(Range range, const Thread& thread, TraceId trace);

  const Graph& graph_;
  const ThreadTable& threads_;
  Heap& heap_;
  Shadow& shadow_;
  AnnotatedOrder& order_;
  Outcome& outcome_;
  std::vector<Destroyed> destroyed_;
};

// Inline, since it runs at every access of the body.
inline bool Lifetimes::check_alive(Range range, Access access) {
  if (!heap_.is_transient(range.begin)) {
    const Access* const freer = heap_.freer_of_outside(range);
    if (freer != nullptr) fail_on_conflict(*freer, access, "the memory was freed");
    return freer == nullptr;
  }
  const ThreadNumber owner = owner_of(range.begin);
  if (range.begin < heap_of(owner).begin) return owner == access.thread || check_foreign_local(range, access);
  const Access* const allocator = heap_.allocator_of(range);
  if (allocator == nullptr) {
    fail_on_heap(range, access);
    return false;
  }
  if (allocator->thread == access.thread || access.standing == Access::Standing::accepting_event ||
      order_.view_of(access.thread).has(allocator->thread, allocator->index))
    return true;
  fail_on_conflict(*allocator, access, "nothing orders this access after the allocation");
  return false;
}

}  // namespace ringside::explorer
