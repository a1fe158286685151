#include "explore/run/runtime.hpp"

#include <algorithm>
#include <string>

#include "explore/run/threads/thread_exit.hpp"

namespace ringside::explorer {
namespace {

/// Hands control to the host, and does not take it back in this execution.
[[noreturn]] void leave(Thread& thread) {
  while (true) thread.fiber.suspend();
}

/// Whether the operation compiles to a locked instruction or a fence on x86.
bool is_locked_instruction(const Operation& operation) {
  if (operation.action == Action::load) return false;
  return (operation.action != Action::store && operation.action != Action::fence) || operation.order == Order::seq_cst;
}

}  // namespace

void Runtime::begin_search() {
  const bool may_learn = subject_.is_exhaustive && !subject_.is_replay;
  predicate_waits_.begin_search(may_learn);
  reader_words_.begin_search(subject_.readers, may_learn);
  races_.begin_search(subject_.accepted_races, subject_.racy_sites);
  free_lists_.begin_search(subject_.reuse_addresses, subject_.reused_sizes);
  warnings_.clear();
}

void Runtime::begin_execution() {
  races_.begin_execution();
  free_lists_.begin_execution();
  allocations_.begin_execution();
  work_ += kWorkOfARun;
}

void Runtime::start_over() {
  free_lists_.start_over();
  reader_words_.start_over();
  predicate_waits_.start_over();
}

void Runtime::describe_access(TraceId trace, const Thread& thread, Range range, bool writes, Address site) {
  TracePoint& point = tracer_.point(trace);
  point.plain_site = site;
  point.size = range.size();
  point.is_annotated = races_.is_annotated(thread, range, writes);
}

void Runtime::note_origin(Thread& thread, Operation& operation, std::size_t bytes) {
  const bool writes = operation.action != Action::load;
  operation.accepts_race = races_.has_sites() && bytes != 0 &&
                           races_.accepts(thread, operation.pc, {operation.address, operation.address + bytes}, writes);
  operation.trace = trace(thread, object_of(operation.address));
  if (operation.trace == 0) return;
  const Range first_piece{operation.address, operation.address + std::min<std::size_t>(operation.size, bytes)};
  describe_access(operation.trace, thread, first_piece, writes, operation.is_racy ? operation.pc : 0);
}

Reply Runtime::perform(Thread& thread, const Operation& operation) {
  const InsideExplorer inside;
  if (!thread.streaming_stores.empty() && is_locked_instruction(operation)) [[unlikely]]
    drain_streaming_stores(thread);
  coverage_.note(operation.pc);
  Operation& pending = thread.pending = operation;
  if (thread.spurious_left == 0) pending.may_be_spurious = false;
  if (is_tracing() || races_.has_sites()) [[unlikely]] {
    if (operation.trace == 0 && (!operation.is_racy || operation.action != Action::store))
      note_origin(thread, pending, operation.size);
  }
  if (thread.section.mutex != 0) PredicateWaits::note_operation(thread, operation);
  if (subject_.reorder && is_atomic_or_fence(operation.action) && !operation.is_racy && !operation.is_x86)
    subject_.reorder(thread, pending);
  thread.fiber.suspend();
  return thread.reply;
}

void Runtime::access(Thread& thread, Range range, Touch touch, Address site) {
  constexpr std::uint32_t kMostAccessesInARow = 1'000'000'000;
  constexpr std::uint32_t kMostReadsInARow = 50'000'000;
  constexpr std::uint32_t kMostTracedReadsInARow = 10'000;
  constexpr std::uint32_t kMostTracedAccessesInARow = 1'000'000;
  const InsideExplorer inside;
  work_ += 1 + range.size() / Shadow::kGranule;
  if (++thread.accesses_in_a_row % (1U << 16) == 0) [[unlikely]] {
    threads_.beat();
    if (thread.accesses_in_a_row >= kMostAccessesInARow)
      fail_here(thread, Verdict::error,
                "a thread went past the limit of a billion plain accesses with no atomic operation between them",
                "goes on");
  }
  if (thread.is_speculating) [[unlikely]] {
    if (!failed_rounds_.speculation().note_access(thread, range, touch)) stop(thread, Thread::Status::pruned);
    return;
  }
  if (loops_.is_probing()) [[unlikely]] {
    memory_.note_unchecked(range, touch);
    return loops_.note_access(range, touch);
  }
  // In a loop over plain memory, the first accesses show where it is. Tracing them all would take minutes.
  if (is_tracing() && thread.reads_in_a_row < kMostTracedReadsInARow &&
      thread.accesses_in_a_row < kMostTracedAccessesInARow) [[unlikely]] {
    const TraceId point = trace(thread, range.begin);
    if (site != 0) describe_access(point, thread, range, changes_memory(touch), site);
  }
  coverage_.note(site);
  memory_.access(thread, range, touch, thread.last_trace);
  if (thread.section.mutex != 0) PredicateWaits::note_access(thread, range, touch, site);
  if (!outcome_.is_running()) leave(thread);
  if (failed_rounds_.is_watching()) FailedRounds::note_access(thread, range, touch);
  thread.reads_in_a_row = touch == Touch::read ? thread.reads_in_a_row + 1 : 0;
  // The thread polls a plain variable. The other threads go on, so that the write it waits for is found as a race.
  if (thread.reads_in_a_row >= kMostReadsInARow) stop(thread, Thread::Status::stalled);
}

void Runtime::store_streaming(Thread& thread, Range range) {
  access(thread, range, Touch::write);
  if (!loops_.is_probing()) thread.streaming_stores.push_back({range, thread.last_trace});
}

void Runtime::drain_streaming_stores(Thread& thread) {
  for (const auto& [range, trace] : thread.streaming_stores) memory_.access(thread, range, Touch::write, trace);
  thread.streaming_stores.clear();
  if (!outcome_.is_running()) leave(thread);
}

bool Runtime::is_alone(const Thread& thread) const {
  const View& seen = graph_.view_after(graph_.last_of(thread.number));
  return std::ranges::all_of(threads_.started(), [&](const Thread* other) {
    return other == &thread ||
           (other->status == Thread::Status::finished && seen.has(other->number, graph_.count_of(other->number) - 1));
  });
}

void Runtime::use(Thread& thread, Range object) {
  const InsideExplorer inside;
  Lifetimes& lifetimes = memory_.lifetimes();
  access(thread, {object.begin, object.begin + 1}, Touch::use);
  if (!loops_.is_probing())
    lifetimes.check_constructed(object.begin, lifetimes.next_access(thread, Touch::use, thread.last_trace));
  if (!outcome_.is_running()) leave(thread);
}

void Runtime::destroy(Thread& thread, Range object) {
  const InsideExplorer inside;
  use(thread, object);
  access(thread, object, Touch::destroy);
  memory_.lifetimes().mark_destroyed(object.begin);
}

void Runtime::note_allocation_or_free(Thread& thread) {
  thread.rounds.forget_arrivals();
  thread.section.mutex = 0;
}

void* Runtime::allocate(Thread& thread, Heap::Request request, Address caller, Address freed) {
  const InsideExplorer inside;
  note_allocation_or_free(thread);
  request.site = &call_site(thread, caller);
  request.access = memory_.lifetimes().next_access(thread, Touch::allocate, trace(thread, 0));
  Heap& heap = memory_.heap();
  void* const block = freed != 0 ? heap.reallocate(freed, request) : heap.allocate(thread.number, request);
  if (block == nullptr)
    fail_here(thread, Verdict::error, "a thread went past the limit of 960 MiB allocated", "allocates");
  return block;
}

void Runtime::free(Thread& thread, Range range, bool is_checked) {
  const InsideExplorer inside;
  note_allocation_or_free(thread);
  drain_streaming_stores(thread);
  memory_.free(thread, range, trace(thread, range.begin), is_checked);
  if (!outcome_.is_running()) leave(thread);
}

void Runtime::leave_frame_slowly(Thread& thread, Address top) {
  const InsideExplorer inside;
  const TraceId point = trace(thread, 0);
  thread.calls.leave({top, point, static_cast<std::int16_t>(graph_.count_of(thread.number))});
  if (loops_.is_probing()) return;
  if (thread.has_unordered_past && !thread.is_speculating)
    memory_.note_unordered(thread, {address_of(__builtin_frame_address(0)), top}, Touch::leave_scope);
  if (top <= thread.visited_stack.begin) return;
  if (thread.is_speculating) stop(thread, Thread::Status::pruned);
  memory_.lifetimes().leave_frame(thread, top, point);
  if (!outcome_.is_running()) leave(thread);
}

void Runtime::finish(Thread& thread, void* result) {
  if (thread.is_speculating) stop(thread, Thread::Status::pruned);
  thread.result = result;
  run_exit_handlers(thread);
  perform(thread, {.action = Action::finish});
  leave(thread);
}

void Runtime::stop(Thread& thread, Thread::Status status) {
  current_thread = nullptr;
  // A thread that is being probed has left its loop. The next run gets here with every step in the graph.
  if (loops_.is_probing()) outcome_.run_again();
  thread.status = status;
  leave(thread);
}

void Runtime::abandon(Thread& thread) {
  outcome_.abandon();
  stop(thread, Thread::Status::pruned);
}

void Runtime::warn(Thread& thread, Address caller, Warning::Kind kind, std::string_view message) {
  const InsideExplorer inside;
  warnings_.add(kind, message, call_site(thread, caller));
}

void Runtime::settle_guard(Thread& thread, Address guard) {
  if (!loops_.is_probing()) memory_.settle_guard(thread, guard);
}

void Runtime::fail_here(Thread& thread, Verdict verdict, std::string_view message, std::string_view verb,
                        Address object) {
  current_thread = nullptr;
  if (thread.is_speculating) stop(thread, Thread::Status::pruned);
  if (!loops_.is_probing())
    outcome_.fail({verdict, std::string(message), {{thread.number, trace(thread, object), std::string(verb)}}});
  stop(thread, thread.status);
}

}  // namespace ringside::explorer
