#include "explore/run/threads/thread_table.hpp"

#include <algorithm>
#include <bit>

namespace ringside::explorer {

constinit thread_local Thread* current_thread = nullptr;
constinit thread_local Thread* initialising_thread = nullptr;

namespace {

EventKind first_event_of(Action action) {
  switch (action) {
    case Action::store:
    case Action::unlock:
    case Action::offer_block:
    case Action::futex_leave: return EventKind::write;
    case Action::fence: return EventKind::fence;
    case Action::spawn: return EventKind::spawn;
    case Action::join: return EventKind::join;
    case Action::finish: return EventKind::finish;
    default: return EventKind::read;
  }
}

/// A hash of the pending operation, its operands and its call stack.
std::uint64_t signature_of(const Thread& thread) {
  const Operation& operation = thread.pending;
  std::uint64_t hash = thread.calls.hash() + static_cast<std::uint64_t>(operation.action);
  const auto folded = [](Value value) {
    return static_cast<std::uint64_t>(value) + static_cast<std::uint64_t>(value >> 64) * 31;
  };
  for (const std::uint64_t part :
       {operation.pc, operation.address, folded(operation.operand), folded(operation.expected)}) {
    hash = (hash ^ hash >> 29 ^ part) * 0x9E37'79B9'7F4A'7C15;
  }
  return hash;
}

}  // namespace

Thread& ThreadTable::add(ThreadNumber number) {
  if (!threads_[number]) threads_[number] = std::make_unique<Thread>(number);
  Thread& thread = *threads_[number];
  thread.status = Thread::Status::ready;
  thread.clock_readings = thread.clock_shift = thread.spare_numbers = thread.last_trace = 0;
  thread.ignored_reads = thread.ignored_writes = thread.initialisers = 0;
  thread.deadline_ns.reset();
  thread.streaming_stores.clear();
  thread.random_state = number;
  thread.is_joinable = true;
  thread.shares_exceptions = false;
  thread.visited_stack = thread.visited_thread_locals = kNoRange;
  thread.racy.close_all();
  thread.in_bounded_loop = false;
  thread.cleanups.clear();
  thread.holds.clear();
  thread.section.mutex = 0;
  thread.calls.clear();
  thread.loop.clear();
  // A reused number keeps its count of children, so that no two threads have the same Descent.
  if (find(number) != nullptr) return thread;
  thread.children = 0;
  add_again(thread);
  return thread;
}

ThreadNumber ThreadTable::number_for_child(const Thread& parent) {
  const Descent child(parent.number, parent.children);
  const std::ptrdiff_t number = std::ranges::find(lineage_, child) - lineage_.begin();
  if (number != std::ssize(lineage_)) return static_cast<ThreadNumber>(number);
  // Reports are clearer when a number means one thread, so none is reused until half are taken.
  if (number >= kMaxThreads / 2 && parent.spare_numbers != 0)
    return static_cast<ThreadNumber>(std::countr_zero(parent.spare_numbers));
  lineage_.push_back(child);
  return static_cast<ThreadNumber>(number);
}

void ThreadTable::resume(Thread& thread) {
  thread.version = ++heartbeat_;
  thread.status = Thread::Status::ready;
  thread.reads_in_a_row = thread.accesses_in_a_row = 0;
  thread.fiber.resume();
  thread.next_kind = first_event_of(thread.pending.action);
  thread.loop.set_signature(signature_of(thread));
}

}  // namespace ringside::explorer
