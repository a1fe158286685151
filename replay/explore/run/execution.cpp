// Threads and steps. Memory is in execution_memory.cpp, and loops and waits are in execution_loops.cpp.
#include "explore/run/execution.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "explore/run/thread_exit.hpp"

// Called at every failure, on the failing thread's stack where there is one: a place for a debugger to stop.
extern "C" [[gnu::noinline]] void ringside_failure() { asm volatile(""); }

namespace ringside::explorer {

constinit thread_local Thread* current_thread = nullptr;

namespace {

EventKind first_event_of(Action action) {
  switch (action) {
    case Action::store:
    case Action::unlock:
    case Action::futex_leave: return EventKind::write;
    case Action::fence: return EventKind::fence;
    case Action::spawn: return EventKind::spawn;
    case Action::join: return EventKind::join;
    case Action::finish: return EventKind::finish;
    default: return EventKind::read;
  }
}

std::uint32_t site_of(const Thread& thread) {
  return site_for(static_cast<std::uint32_t>(thread.pending.pc * 8 + (thread.calls.hash() >> 32)), thread.next_kind);
}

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

Execution::Execution() { trace_points_.emplace_back(); }

Execution& Execution::instance() {
  // Never destroyed: blocks that outlived a body may be freed as the program exits.
  static Execution* const execution = new Execution;
  return *execution;
}

void Execution::prepare(const Subject& subject) {
  subject_ = subject;
  lineage_.assign(1, {0, ~0U});
  counting_spins_.clear();
  carry_over_ = {};
  saw_instrumented_access_ = cut_a_long_loop_ = false;
}

void Execution::begin(bool tracing) {
  graph_.clear();
  shadow_.clear();
  carry_over_.begin_execution();
  started_.clear();
  started_mask_ = 0;
  next_stamp_ = 0;
  stop_.reset();
  failure_.reset();
  tracing_ = tracing;
  trace_points_.resize(1);
  Fiber::enter_host();
  const auto run_body = [](void* body) -> void* {
    static_cast<detail::Body*>(body)->run(static_cast<detail::Body*>(body)->callable);
    return nullptr;
  };
  start_thread(0, run_body, &subject_.body, 0);
}

void Execution::start_thread(ThreadNumber number, void* (*entry)(void*), void* argument, std::int64_t clock_ns) {
  try {
    if (!threads_[number]) threads_[number] = std::make_unique<Thread>(*this, number);
  } catch (const std::system_error& error) {
    return fail({Verdict::error, error.what()});
  }
  Thread& thread = *threads_[number];
  thread.entry = entry;
  thread.argument = argument;
  thread.clock_ns = clock_ns;
  thread.spurious_left = subject_.spurious_failures;
  thread.clock_readings = thread.clock_shift = thread.children = thread.last_trace = 0;
  thread.in_bounded_loop = false;
  thread.cleanups.clear();
  thread.holds.clear();
  thread.calls.clear();
  thread.loop.clear();
  thread.fiber.restart(run_thread, &thread);
  started_.push_back(&thread);
  started_mask_ |= 1U << number;
  advance(thread, Loop::unknown);
}

void Execution::run_thread(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  forget_keys(thread);
  current_thread = &thread;
  // No handler here: an exception that escapes then reaches std::terminate with the throwing stack intact.
  thread.result = thread.entry(thread.argument);
  run_exit_handlers(thread);
  thread.execution.perform(thread, {.action = Action::finish});
}

Reply Execution::perform(Thread& thread, const Operation& operation) {
  const InsideExplorer inside;
  thread.pending = operation;
  if (thread.spurious_left == 0) thread.pending.may_be_spurious = false;
  if (tracing_) thread.pending.trace = trace(thread, operation.address & ~kModelWord);
  if (subject_.reorder && operation.action <= Action::fence) subject_.reorder(thread, thread.pending);
  thread.fiber.suspend();
  return thread.reply;
}

void Execution::resume(Thread& thread) {
  ++heartbeat_;
  thread.status = Thread::Status::ready;
  thread.reads_in_a_row = 0;
  thread.fiber.resume();
  thread.next_kind = first_event_of(thread.pending.action);
  thread.loop.set_signature(signature_of(thread));
}

void Execution::advance(Thread& thread, Loop known) {
  resume(thread);
  if (stop_ || thread.status != Thread::Status::ready) return;
  thread.loop.arrive();
  if (thread.loop.repeats() == 0) thread.in_bounded_loop = false;
  if (thread.loop.is_repeating()) {
    thread.in_bounded_loop |= known == Loop::bounded;
    if (known == Loop::spins) thread.status = Thread::Status::spinning;
    if (thread.in_bounded_loop && thread.loop.repeats() >= kMostRecordedRepeats) skip_long_loop(thread);
  }
  if (graph_.count_of(thread.number) >= kMaxEventsPerThread) {
    fail(
        {Verdict::error,
         fmt::format("a thread went past the limit of {} atomic operations; if it loops until another thread stops it, "
                     "and changes something each time, give the loop a bound or use the random search",
                     kMaxEventsPerThread),
         {{thread.number, thread.pending.trace, "goes on with"}}});
  }
}

Thread* Execution::find_thread(int number) const {
  return number >= 0 && number < kMaxThreads && (started_mask_ >> number & 1) != 0 ? threads_[number].get() : nullptr;
}

ThreadNumber Execution::number_for_child(const Thread& parent) {
  const std::pair child(parent.number, parent.children);
  const std::ptrdiff_t number = std::ranges::find(lineage_, child) - lineage_.begin();
  if (number == std::ssize(lineage_)) lineage_.push_back(child);
  return static_cast<ThreadNumber>(number);
}

Step Execution::newest_step(Thread& thread) {
  Step step{.thread = thread.number, .stamp = next_stamp_, .site = site_of(thread)};
  if (thread.next_kind == EventKind::update_write) {
    step.link = graph_[graph_.last_of(thread.number)].step.link;
  } else if (thread.next_kind <= EventKind::write) {
    locate(thread);
    step.link = graph_.write_at(thread.location, graph_.newest_rank(thread.location));
  } else if (thread.next_kind == EventKind::spawn) {
    step.link = number_for_child(thread);
  }
  return step;
}

bool Execution::is_coherent(const Thread& thread, const Step& step) const {
  if (thread.next_kind == EventKind::spawn) return step.link > 0 && find_thread(step.link) == nullptr;
  if (thread.next_kind > EventKind::update_write) return true;
  if (step.link != kNone && (step.link < 0 || step.link >= graph_.size() || !graph_[step.link].is_write() ||
                             graph_[step.link].location != thread.location)) {
    return false;
  }
  const EventId previous = graph_.last_of(thread.number);
  const int rank = graph_.rank_of(step.link);
  if (thread.next_kind != EventKind::read && graph_.is_taken(thread.location, rank)) return false;
  if (thread.next_kind == EventKind::update_write) return step.link == graph_[previous].step.link;
  if (step.variant >= effect_of(thread.pending, graph_.value_at(thread.location, rank), 0).variants) return false;
  return rank >= graph_.oldest_visible(thread.location, graph_.view_after(previous));
}

bool Execution::keeps_seq_cst(const Thread& thread, const Step& step) {
  const Operation& operation = thread.pending;
  if (thread.next_kind > EventKind::update_write) return true;
  if (operation.order != Order::seq_cst && operation.failure_order != Order::seq_cst && !graph_.has_seq_cst_fence())
    return true;
  graph_.push(thread.next_kind, operation, step, thread.location);
  const bool allowed = seq_cst_.allows_last(graph_);
  graph_.pop();
  return allowed;
}

void Execution::apply(const Step& step) {
  Thread& thread = *threads_[step.thread];
  const EventKind kind = thread.next_kind;
  if (kind == EventKind::spawn && step.link >= kMaxThreads) {
    return fail({Verdict::error,
                 fmt::format("the body has more than the limit of {} threads, its own included", kMaxThreads),
                 {{thread.number, thread.pending.trace, "starts one more"}}});
  }
  const Value stored = kind == EventKind::update_write ? thread.update_value : thread.pending.operand;
  Event& event =
      graph_.push(kind, thread.pending, step, kind <= EventKind::update_write ? thread.location : kNone, stored);
  const EventId id = graph_.size() - 1;
  next_stamp_ = std::max(next_stamp_, step.stamp + 1);
  if (std::exchange(event.step.unchecked, false) && !seq_cst_.allows_last(graph_)) return abandon();

  if (kind != EventKind::update_write) thread.reply = {};
  if (kind <= EventKind::update_write) apply_access(thread, event);
  if (kind == EventKind::join)
    thread.clock_ns = std::max(thread.clock_ns, threads_[thread.pending.joined_thread()]->clock_ns);
  event.clock_ns = thread.clock_ns;
  if (kind == EventKind::finish) thread.status = Thread::Status::finished;
  if (kind == EventKind::spawn) {
    ++thread.children;
    thread.reply.seen = static_cast<Value>(step.link);
    start_thread(static_cast<ThreadNumber>(step.link),
                 reinterpret_cast<void* (*)(void*)>(pointer_to(static_cast<Address>(thread.pending.expected))),
                 pointer_to(static_cast<Address>(thread.pending.operand)), thread.clock_ns);
  }
  if (stop_ || thread.status != Thread::Status::ready) return;
  thread.loop.complete(thread.reply, kind == EventKind::update_write ? event.previous : id);
  advance(thread, step.loop);
}

bool Execution::arrives_at(const Step& step) {
  Thread* const thread = find_thread(step.thread);
  if (thread == nullptr || !can_step(*thread) || site_of(*thread) != step.site) return false;
  if (thread->next_kind > EventKind::write) return true;
  locate(*thread);
  return step.link == kNone || graph_[step.link].location == thread->location;
}

void Execution::follow(std::span<const Step> steps, bool probes) {
  for (const Step& step : steps) {
    if (!stop_ && !arrives_at(step)) {
      Failure failure{Verdict::error,
                      "the body did something else when it was run again with the same values; it must not depend on "
                      "state outside itself, on input or on a random device"};
      if (const Thread* const thread = find_thread(step.thread))
        failure.parties.push_back({thread->number, thread->pending.trace, "first differs on"});
      fail(std::move(failure));
    }
    if (stop_) return;
    apply(step);
    if (probes) probe_if_repeating(*threads_[step.thread]);
  }
}

void Execution::fail(Failure failure) {
  if (failure_) return;
  if (!probing_) ringside_failure();
  for (const Failure::Party& party : failure.parties) {
    std::int16_t& count = failure.rests_on.counts[party.thread];
    if (count == 0) count = static_cast<std::int16_t>(graph_.count_of(party.thread));
  }
  failure_ = std::move(failure);
  stop_ = Ending::failed;
}

void Execution::fail_here(Thread& thread, Verdict verdict, std::string_view message, std::string_view deed) {
  current_thread = nullptr;
  fail({verdict, std::string(message), {{thread.number, trace(thread, 0), std::string(deed)}}});
  leave(thread);
}

void Execution::leave(Thread& thread) {
  while (true) thread.fiber.suspend();
}

TraceId Execution::trace(Thread& thread, Address address) {
  if (!tracing_ || probing_) return 0;
  thread.last_trace = static_cast<TraceId>(trace_points_.size());
  TracePoint& point = trace_points_.emplace_back(TracePoint{capture_frames(), address});
  if (const Heap::Block* const block = heap_.block_at(address)) {
    point.origin = block->trace;
    point.heap_offset = address - block->range.begin;
  } else if (kBodySpace.contains(address) && find_thread(owner_of(address)) != nullptr) {
    point.origin = threads_[owner_of(address)]->last_trace;
  }
  return thread.last_trace;
}

Ending Execution::end() {
  const Ending ending = stop_ ? *stop_ : judge_stuck_threads();
  Fiber::leave_host();
  roll_back_outside_atomics();
  heap_.reset(shadow_.granules());
  return ending;
}

}  // namespace ringside::explorer
