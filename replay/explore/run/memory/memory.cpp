#include "explore/run/memory/memory.hpp"

#include <span>

namespace ringside::explorer {

void Memory::begin_search(bool fresh_globals) {
  saw_instrumented_access_ = false;
  heap_.begin_search();
  outside_.begin_search(fresh_globals);
  hidden_.begin_search();
  forget_wide_values();
}

void Memory::start_over() {
  outside_.start_over();
  assembly_rules_.start_over();
  hidden_.start_over();
}

void Memory::begin_execution() {
  shadow_.clear();
  order_.clear();
}

void Memory::end_execution() {
  const std::span<Location> locations = graph_.locations();
  for (LocationId id = static_cast<LocationId>(locations.size()); id-- != 0;) {
    const Location& location = locations[id];
    if (location.size == 0 || location.writes.empty() || heap_.is_transient(location.address)) continue;
    // A later plain write may have ended this location. Plain memory keeps its value, so that write stays.
    if (shadow_.is_live(id)) copy_value(location.initial, location.size, pointer_to(location.address));
  }
  lifetimes_.end_execution();
  outside_.end_execution(outcome_.ending() == Ending::failed);
  heap_.reset(shadow_.granules());
}

void Memory::save_to(Saved& saved) {
  saved.shadow = shadow_.mark();
  heap_.save_to(saved.heap);
  outside_.save_to(saved.outside);
  saved.annotations = order_.log();
}

void Memory::restore(const Saved& saved) {
  shadow_.rewind(saved.shadow);
  heap_.restore(saved.heap);
  outside_.restore(saved.outside);
  order_.log() = saved.annotations;
}

void Memory::note_overlap(const Thread& thread) {
  const Operation& operation = thread.pending;
  const Range range{operation.address, operation.address + operation.size};
  for (LocationId id = 0; operation.is_x86 && id < thread.location; ++id) {
    const Range other{graph_.location(id).address, graph_.location(id).address + graph_.location(id).size};
    if (shadow_.is_live(id) && other.overlaps(range) && assembly_rules_.note_overlap(range, other))
      return outcome_.abandon();
  }
  outcome_.fail({Verdict::error,
                 "atomic accesses of different sizes overlap, which the memory model does not define",
                 {{thread.number, operation.trace, "uses"}}});
}

void Memory::add_location(Thread& thread, Value in_memory) {
  const Operation& operation = thread.pending;
  thread.location = graph_.add_location(operation.address, operation.size, in_memory);
  if (!shadow_.add_location(operation.address, operation.size)) return note_overlap(thread);
  if (operation.size == 0) return;
  const Range range{operation.address, operation.address + operation.size};
  if (!heap_.is_transient(range.begin)) outside_.note_pointers(range);
  graph_.locations().back().is_uninitialised = lifetimes_.is_uninitialised(range);
  outside_.save(range);
}

void Memory::locate(Thread& thread) {
  const Operation& operation = thread.pending;
  const Value in_memory = value_from(pointer_to(operation.address), operation.size);
  saw_instrumented_access_ |= is_atomic_access(operation.action) || operation.action == Action::choose;
  thread.location = shadow_.location_at(operation.address, operation.size);
  if (thread.location == kNone) return add_location(thread, in_memory);
  if (operation.size != 0 && in_memory != graph_.value_at(thread.location, graph_.newest_rank(thread.location)))
    graph_.locations()[thread.location].was_changed_unseen = true;
}

void Memory::fail_on_unseen_change(Access access) {
  outcome_.fail(
      {Verdict::error,
       "an atomic was changed by code that is not instrumented; list that source file in ringside_add_check()",
       {{access.thread, access.trace, "uses"}}});
}

void Memory::note_outside(Range range, const Thread& thread, Touch touch) {
  if (touch == Touch::read) outside_.note_read(range, thread.number);
  if (touch == Touch::write) outside_.note_write(range, thread.number, thread.initialisers != 0);
}

void Memory::note_unordered(const Thread& thread, Range range, Touch touch) {
  using enum HiddenAccesses::Conflict;
  if (!changes_memory(touch)) {
    // The only writes that are ever hidden are those to a thread's own stack.
    const ThreadNumber owner = owner_of(range.begin);
    if (!kBodySpace.contains(range.begin) || owner == thread.number || !stack_of(owner).contains(range.begin)) return;
  } else if (const Access* const allocator = heap_.allocator_of(range)) {
    // A block that this thread has allocated since its last atomic write or spawn cannot be known to another thread
    // yet.
    if (allocator->thread == thread.number && allocator->index >= thread.published_events) return;
  }
  // An atomic access is over once this thread has seen its effect, so the end of a scope cannot race with one.
  const bool spares_atomics = touch == Touch::atomic_write || touch == Touch::leave_scope;
  hidden_.note_unordered(range,
                         !changes_memory(touch) ? write
                         : spares_atomics       ? plain_access
                                                : any_access,
                         graph_.porf_after(graph_.last_of(thread.number)), order_.view_of(thread.number));
}

void Memory::free(const Thread& thread, Range range, TraceId trace, bool is_checked) {
  if (is_checked && thread.has_unordered_past) note_unordered(thread, range, Touch::free);
  lifetimes_.free(range, lifetimes_.next_access(thread, Touch::free, trace), is_checked);
}

void Memory::note_unchecked(Range range, Touch touch) {
  saw_instrumented_access_ |= touch != Touch::use;
  if (heap_.is_transient(range.begin)) return;
  shadow_.note(range);
  if (changes_memory(touch)) outside_.save(range);
}

bool Memory::has_conflict_since(Range range, bool or_read, ThreadNumber thread, const View& before) {
  const auto conflicts = [&](Access access) {
    return access.thread != thread && (or_read || changes_memory(access.touch)) &&
           !before.has(access.thread, access.index);
  };
  return shadow_.find(range, conflicts) != nullptr;
}

bool Memory::may_read_any_value(const Thread& thread) {
  const View& view = order_.view_of(thread.number);
  const auto is_unordered = [&](Access access) {
    return is_plain_change(access.touch) && access.thread != thread.number && !view.has(access.thread, access.index);
  };
  const Range range{thread.pending.address, thread.pending.address + thread.pending.size};
  if (shadow_.find(range, is_unordered) != nullptr) return false;
  const Access* const allocator = heap_.allocator_of(range);
  return !graph_.location(thread.location).is_uninitialised && (allocator == nullptr || !is_unordered(*allocator));
}

void Memory::settle_guard(Thread& thread, Address guard) {
  if (thread.pending.address != guard) return;
  const Value done = value_from(pointer_to(guard), 1);
  graph_.locations()[thread.location].initial = done;
  thread.loop.amend_last_value(done);
}

}  // namespace ringside::explorer
