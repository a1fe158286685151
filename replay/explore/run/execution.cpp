#include "explore/run/execution.hpp"

#include <algorithm>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "explore/run/thread_exit.hpp"

namespace ringside::explorer {
namespace {

/// Hands control to the host, and does not take it back in this execution.
[[noreturn]] void leave(Thread& thread) {
  while (true) thread.fiber.suspend();
}

}  // namespace

Execution& Execution::instance() {
  // Never destroyed: blocks that outlived a body may be freed as the program exits.
  static Execution* const execution = only = new Execution;
  return *execution;
}

void Execution::prepare(const Subject& subject) {
  subject_ = subject;
  threads_.begin_search();
  memory_.begin_search();
  loops_.begin_search();
}

void Execution::begin(bool tracing) {
  graph_.clear();
  outcome_.begin_execution();
  threads_.begin_execution();
  memory_.begin_execution();
  tracer_.begin_execution(tracing);
  next_stamp_ = 0;
  Fiber::enter_host();
  const auto run_body = [](void* body) -> void* {
    static_cast<detail::Body*>(body)->run(static_cast<detail::Body*>(body)->callable);
    return nullptr;
  };
  start_thread(0, run_body, &subject_.body, 0);
}

void Execution::start_thread(ThreadNumber number, void* (*entry)(void*), void* argument, std::int64_t clock_ns) {
  Thread& thread = threads_.add(number);
  thread.entry = entry;
  thread.argument = argument;
  thread.clock_ns = clock_ns;
  thread.spurious_left = subject_.spurious_failures;
  try {
    thread.fiber.restart(run_thread, &thread);
  } catch (const std::system_error& error) {
    thread.status = Thread::Status::finished;
    return outcome_.fail({Verdict::error, error.what()});
  }
  advance(thread, Loop::unknown);
}

void Execution::run_thread(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  forget_keys(thread);
  current_thread = &thread;
  // No handler here: an exception that escapes then reaches std::terminate with the throwing stack intact.
  thread.result = thread.entry(thread.argument);
  run_exit_handlers(thread);
  current().perform(thread, {.action = Action::finish});
}

void Execution::advance(Thread& thread, Loop known) {
  threads_.resume(thread);
  if (!is_running() || thread.status != Thread::Status::ready) return;
  loops_.note_arrival(thread, known);
  if (graph_.count_of(thread.number) >= kMaxEventsPerThread) {
    outcome_.fail(
        {Verdict::error,
         fmt::format("a thread went past the limit of {} atomic operations; if it loops until another thread stops it, "
                     "and changes something each time, give the loop a bound or use the random search",
                     kMaxEventsPerThread),
         {{thread.number, thread.pending.trace, "goes on with"}}});
  }
}

Step Execution::newest_step(Thread& thread) {
  Step step{.thread = thread.number, .stamp = next_stamp_, .site = thread.site_of(thread.next_kind)};
  if (thread.next_kind == EventKind::update_write) {
    step.link = graph_[graph_.last_of(thread.number)].step.link;
  } else if (begins_access(thread.next_kind)) {
    memory_.locate(thread);
    step.link = graph_.write_at(thread.location, graph_.newest_rank(thread.location));
  } else if (thread.next_kind == EventKind::spawn) {
    step.link = threads_.number_for_child(thread);
  }
  return step;
}

void Execution::apply(const Step& step) {
  Thread& thread = threads_[step.thread];
  const EventKind kind = thread.next_kind;
  if (kind == EventKind::spawn && step.link >= kMaxThreads) {
    return outcome_.fail({Verdict::error,
                          fmt::format("the body has more than the limit of {} threads, its own included", kMaxThreads),
                          {{thread.number, thread.pending.trace, "starts one more"}}});
  }
  const Value stored = kind == EventKind::update_write ? thread.update_value : thread.pending.operand;
  Event& event = graph_.push(kind, thread.pending, step, is_access(kind) ? thread.location : kNone, stored);
  const EventId id = graph_.size() - 1;
  next_stamp_ = std::max(next_stamp_, step.stamp + 1);
  if (std::exchange(event.step.unchecked, false) && !rules_.last_event_keeps_seq_cst()) return outcome_.abandon();

  if (kind != EventKind::update_write) thread.reply = {};
  if (is_access(kind)) {
    rules_.answer(thread, event);
    // A read-modify-write touches memory once, at its write.
    if (thread.status != Thread::Status::mid_update) memory_.access_atomically(thread, event);
  }
  if (kind == EventKind::join)
    thread.clock_ns = std::max(thread.clock_ns, threads_[thread.pending.joined_thread()].clock_ns);
  event.clock_ns = thread.clock_ns;
  if (kind == EventKind::finish) thread.status = Thread::Status::finished;
  if (kind == EventKind::spawn) {
    ++thread.children;
    thread.reply.seen = static_cast<Value>(step.link);
    start_thread(static_cast<ThreadNumber>(step.link),
                 reinterpret_cast<void* (*)(void*)>(pointer_to(static_cast<Address>(thread.pending.expected))),
                 pointer_to(static_cast<Address>(thread.pending.operand)), thread.clock_ns);
  }
  if (!is_running() || thread.status != Thread::Status::ready) return;
  thread.loop.complete(thread.reply, kind == EventKind::update_write ? event.previous : id);
  advance(thread, step.loop);
}

bool Execution::arrives_at(const Step& step) {
  Thread* const thread = threads_.find(step.thread);
  if (thread == nullptr || !threads_.can_step(*thread) || thread->site_of(thread->next_kind) != step.site) return false;
  if (!begins_access(thread->next_kind)) return true;
  memory_.locate(*thread);
  return step.link == kNone || graph_[step.link].location == thread->location;
}

void Execution::follow(std::span<const Step> steps, bool probes) {
  for (const Step& step : steps) {
    if (is_running() && !arrives_at(step)) {
      Failure failure{Verdict::error,
                      "the body did something else when it was run again with the same values; it must not depend on "
                      "state outside itself, on input or on a random device"};
      if (const Thread* const thread = threads_.find(step.thread))
        failure.parties.push_back({thread->number, thread->pending.trace, "first differs on"});
      outcome_.fail(std::move(failure));
    }
    if (!is_running()) return;
    apply(step);
    if (probes) probe_if_repeating(threads_[step.thread]);
  }
}

Ending Execution::end() {
  if (is_running() && stuck_judge().is_redundant()) outcome_.abandon();
  if (is_running()) {
    if (std::optional<Failure> failure = stuck_judge().failure()) outcome_.fail(std::move(*failure));
  }
  Fiber::leave_host();
  memory_.end_execution();
  return outcome_.ending();
}

Reply Execution::perform(Thread& thread, const Operation& operation) {
  const InsideExplorer inside;
  thread.pending = operation;
  if (thread.spurious_left == 0) thread.pending.may_be_spurious = false;
  if (is_tracing()) thread.pending.trace = trace(thread, operation.address & ~kModelWord);
  if (subject_.reorder && is_atomic_or_fence(operation.action)) subject_.reorder(thread, thread.pending);
  thread.fiber.suspend();
  return thread.reply;
}

void Execution::access(Thread& thread, Range range, Touch touch) {
  constexpr std::uint32_t kMostReadsInARow = 50'000'000;
  constexpr std::uint32_t kMostTracedReadsInARow = 10'000;
  const InsideExplorer inside;
  if (loops_.is_probing()) [[unlikely]] {
    memory_.note_unchecked(range, touch);
    return loops_.note_access(thread, range, touch);
  }
  // In a loop that polls plain memory, the first reads show where it is. Tracing them all would take minutes.
  if (is_tracing() && thread.reads_in_a_row < kMostTracedReadsInARow) [[unlikely]]
    trace(thread, range.begin);
  memory_.access(thread, range, touch, thread.last_trace);
  if (!is_running()) leave(thread);
  thread.reads_in_a_row = touch == Touch::read ? thread.reads_in_a_row + 1 : 0;
  if (thread.reads_in_a_row < kMostReadsInARow) return;
  // The thread polls a plain variable. The other threads go on, so that the write it waits for is found as a race.
  thread.status = Thread::Status::stalled;
  leave(thread);
}

void* Execution::allocate(Thread& thread, std::size_t size, std::size_t alignment) {
  const InsideExplorer inside;
  void* const block = memory_.heap().allocate(thread.number, size, alignment, trace(thread, 0));
  if (block == nullptr)
    fail_here(thread, Verdict::error, "a thread went past the limit of 960 MiB allocated", "allocates");
  return block;
}

void Execution::release(Thread& thread, void* pointer, bool checked) {
  if (loops_.is_probing()) return;
  const Address address = address_of(pointer);
  if (!memory_.heap().can_release(address))
    fail_here(thread, Verdict::crash, "the pointer that is freed did not come from an allocation", "frees it");
  if (checked) access(thread, {address, address + std::max<std::size_t>(Heap::size_of(pointer), 1)}, Touch::free);
  const InsideExplorer inside;
  memory_.heap().release(pointer);
}

void Execution::settle_guard(Thread& thread, Address guard) {
  if (!loops_.is_probing()) memory_.settle_guard(thread, guard);
}

void Execution::fail_here(Thread& thread, Verdict verdict, std::string_view message, std::string_view deed) {
  current_thread = nullptr;
  if (loops_.is_probing()) {
    // The thread has left its loop. The next run reaches this failure with every step in the graph.
    outcome_.run_again();
  } else {
    outcome_.fail({verdict, std::string(message), {{thread.number, trace(thread, 0), std::string(deed)}}});
  }
  leave(thread);
}

}  // namespace ringside::explorer
