// The memory that the body uses: its atomic locations, its heap, and the races and dead objects among its accesses.
//
// Real memory always holds the newest value of each atomic, which is what a plain access with no race must see.
#pragma once

#include <cstdint>

#include "explore/model/graph.hpp"
#include "explore/run/memory/annotated_order.hpp"
#include "explore/run/memory/assembly_rules.hpp"
#include "explore/run/memory/heap.hpp"
#include "explore/run/memory/hidden_accesses.hpp"
#include "explore/run/memory/lifetimes.hpp"
#include "explore/run/memory/outside_memory.hpp"
#include "explore/run/memory/shadow.hpp"
#include "explore/run/memory/wide_values.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/threads/thread_table.hpp"

namespace ringside::explorer {

/// Failures are reported to the Outcome.
class Memory {
 public:
  /// What a snapshot keeps of Memory. The contents of the heap and the stacks are saved separately.
  struct Saved {
    Shadow::Mark shadow;
    Heap::Saved heap;
    std::vector<OutsideMemory::SavedWord> outside;
    AnnotatedOrder::Log annotations;
  };

  Memory(Graph& graph, const ThreadTable& threads, Outcome& outcome)
      : graph_(graph), outcome_(outcome), order_(graph), lifetimes_(graph, threads, heap_, shadow_, order_, outcome) {}

  void begin_search(bool fresh_globals);
  void begin_execution();
  /// Gives the atomics outside the body their first values again, and takes back the heap.
  void end_execution();

  // For Snapshots.
  [[nodiscard]] bool can_be_saved() const {
    return outside_.can_be_saved() && !heap_.has_freed_outside() && !lifetimes_.has_destroyed_outside();
  }
  void save_to(Saved& saved);
  /// In place of begin_execution(). The shadow must be that of the execution which was saved, or of a resumed one.
  void restore(const Saved& saved);
  void swap_shadow(Shadow& other) { std::swap(shadow_, other); }
  /// Rises whenever a run from the start might no longer reach the states that were saved earlier.
  [[nodiscard]] std::uint64_t changes() const { return outside_.changes() + heap_.times_kept(); }

  /// Sets the thread's `location` to that of its pending operation, adding one to the graph if it is new. Call it just
  /// before the step: while the thread was suspended, another's plain write may have begun a new location there.
  void locate(Thread& thread);
  /// Carries out the thread's pending operation, which has become this read or write.
  void access_atomically(const Thread& thread, const Event& event);
  /// An access that makes no event: a plain read or write, or the use of a lock's own bytes.
  void access(const Thread& thread, Range range, Touch touch, TraceId trace);
  /// Tells HiddenAccesses of an access by a thread that `has_unordered_past`.
  void note_unordered(const Thread& thread, Range range, Touch touch);
  /// With `is_checked`, every earlier access to the range must happen before the free.
  void free(const Thread& thread, Range range, TraceId trace, bool is_checked);
  /// Notes a plain access for end_execution(), without checking it for races.
  void note_unchecked(Range range, Touch touch);
  /// The thread has just read the guard of a static variable, and then run or awaited its initialiser. Makes it look as
  /// if that had happened before the body began.
  void settle_guard(Thread& thread, Address guard);
  /// Whether another thread has written to the range, or with `or_read` accessed it at all, outside the view `before`.
  [[nodiscard]] bool has_conflict_since(Range range, bool or_read, ThreadNumber thread, const View& before);
  /// Whether the thread's pending read is free of errors whichever value it gets, because the atomic's initialisation
  /// already happens before it.
  [[nodiscard]] bool may_read_any_value(const Thread& thread);
  [[nodiscard]] const Heap::Block* find_leak() { return heap_.find_leak(shadow_.granules()); }

  [[nodiscard]] Heap& heap() { return heap_; }
  [[nodiscard]] Lifetimes& lifetimes() { return lifetimes_; }
  [[nodiscard]] OutsideMemory& outside() { return outside_; }
  [[nodiscard]] AnnotatedOrder& annotated_order() { return order_; }
  [[nodiscard]] AssemblyRules& assembly_rules() { return assembly_rules_; }
  [[nodiscard]] HiddenAccesses& hidden_accesses() { return hidden_; }
  [[nodiscard]] bool has_learned() const {
    return outside_.has_learned() || assembly_rules_.has_learned() || hidden_.has_learned();
  }
  void start_over();
  /// In any execution of this search.
  [[nodiscard]] bool saw_instrumented_access() const { return saw_instrumented_access_; }

 private:
  void check_access(Range range, Access access);
  [[gnu::cold]] void fail_on_unseen_change(Access access);
  void note_outside(Range range, const Thread& thread, Touch touch);
  void note_overlap(const Thread& thread);
  void add_location(Thread& thread, Value in_memory);

  Graph& graph_;
  Outcome& outcome_;
  Shadow shadow_;
  Heap heap_;
  AnnotatedOrder order_;
  Lifetimes lifetimes_;
  OutsideMemory outside_{heap_};
  AssemblyRules assembly_rules_;
  HiddenAccesses hidden_;
  bool saw_instrumented_access_ = false;
};

// Inline, since these run at every access of the body.

inline void Memory::check_access(Range range, Access access) {
  if (!lifetimes_.check_alive(range, access)) return;
  if (const Access* const earlier = shadow_.record(range, access, order_.view_of(access.thread)))
    lifetimes_.fail_on_conflict(*earlier, access);
}

inline void Memory::access(const Thread& thread, Range range, Touch touch, TraceId trace) {
  if (thread.has_unordered_past) note_unordered(thread, range, touch);
  saw_instrumented_access_ |= touch != Touch::use;
  check_access(range, lifetimes_.next_access(thread, touch, trace));
  if (!heap_.is_transient(range.begin) && outcome_.is_running()) note_outside(range, thread, touch);
}

inline void Memory::access_atomically(const Thread& thread, const Event& event) {
  const Operation& operation = thread.pending;
  if (operation.size == 0) return;
  const Touch atomic_touch = event.is_write() ? Touch::atomic_write : Touch::atomic_read;
  const Touch racy_touch = event.is_write() ? Touch::write : Touch::read;
  const Access access{thread.number, operation.is_racy ? racy_touch : atomic_touch,
                      operation.accepts_race ? Access::Standing::accepting_event : Access::Standing::event, event.index,
                      operation.trace};
  check_access({operation.address, operation.address + operation.size}, access);
  if (!outcome_.is_running()) return;
  if (thread.has_unordered_past && event.is_write())
    note_unordered(thread, {operation.address, operation.address + operation.size}, access.touch);
  // Tested after check_access(): a local that is out of scope changes unseen too, and its lifetime makes the better
  // report.
  if (graph_.location(event.location).was_changed_unseen) return fail_on_unseen_change(access);
  if (event.is_write() && event.rank == graph_.newest_rank(event.location))
    copy_value(event.value, operation.size, pointer_to(operation.address));
  const bool uses_initial_value =
      event.step.link == kNone && operation.action != Action::store && operation.action != Action::exchange;
  if (uses_initial_value && graph_.location(event.location).is_uninitialised && !operation.is_racy)
    lifetimes_.fail_on_uninitialised(access, "an atomic is read, and nothing has written the value that it gets");
}

}  // namespace ringside::explorer
