#include "explore/run/execution.hpp"

#include <algorithm>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "explore/run/threads/thread_exit.hpp"

namespace ringside::explorer {

Execution& Execution::instance() {
  // Never destroyed: blocks that outlived a body may be freed as the program exits.
  static Execution* const execution = new Execution;
  return *execution;
}

void Execution::prepare(const Subject& subject) {
  subject_ = subject;
  threads_.begin_search();
  memory_.begin_search(subject.fresh_globals);
  loops_.begin_search();
  failed_rounds_.begin_search();
  runtime_.begin_search();
  memory_.outside().undo_everything(subject.leaves_no_trace);
  memory_.assembly_rules().begin_search(subject.assembly, !subject.is_replay);
  Fiber::find_thread_locals();
  has_leaked_ = false;
}

Subject Execution::learned_subject() {
  Subject learned = subject_;
  learned.fresh_globals = memory_.outside().restores_all_globals();
  learned.racy_sites = runtime_.races().sites();
  learned.readers = runtime_.reader_words().readers();
  learned.reused_sizes = runtime_.free_lists().sizes();
  learned.assembly = memory_.assembly_rules().learned();
  return learned;
}

void Execution::begin(bool tracing) {
  snapshots_.set_aside();
  graph_.clear();
  outcome_.begin_execution();
  threads_.begin_execution();
  memory_.begin_execution();
  tracer_.begin_execution(tracing);
  runtime_.begin_execution();
  Fiber::enter_host();
  const auto run_body = [](void* body) -> void* {
    static_cast<detail::Body*>(body)->run(static_cast<detail::Body*>(body)->callable);
    return nullptr;
  };
  start_thread(0, run_body, &subject_.body, nullptr);
}

void Execution::begin_along(std::span<const Step> plan, std::size_t new_steps) {
  if (!snapshots_.is_on()) return begin(), follow(plan, new_steps);
  const std::optional<std::size_t> restored_steps = snapshots_.resume(plan, work());
  if (restored_steps) {
    outcome_.begin_execution();
    tracer_.begin_execution(false);
    Fiber::enter_host();
  } else {
    begin();
  }
  for (std::size_t place = restored_steps.value_or(0); place < plan.size() && is_running(); ++place) {
    snapshots_.take_if_worthwhile(work());
    follow_one(plan[place], place + new_steps >= plan.size());
  }
}

void Execution::start_thread(ThreadNumber number, void* (*entry)(void*), void* argument, const Thread* parent) {
  if (threads_.find(number) != nullptr) memory_.lifetimes().forget_thread(number);
  Thread& thread = threads_.add(number);
  thread.entry = entry;
  thread.argument = argument;
  thread.clock_ns = parent != nullptr ? parent->clock_ns : 0;
  thread.has_unordered_past = parent != nullptr && parent->has_unordered_past;
  thread.spurious_left = subject_.spurious_failures;
  thread.first_index = thread.published_events = graph_.count_of(number);
  thread.earlier_symmetric = parent != nullptr ? parent->started_symmetric.value_or(0) : 0;
  thread.started_symmetric.reset();
  failed_rounds_.begin_thread(thread);
  try {
    thread.fiber.restart(run_thread, &thread);
  } catch (const std::system_error& error) {
    thread.status = Thread::Status::finished;
    return outcome_.fail({Verdict::error, error.what()});
  }
  if (parent != nullptr) *parent->child_handle = thread.fiber.handle();
  advance(thread, Loop::unknown);
}

void Execution::run_thread(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  forget_keys(thread);
  current_thread = &thread;
  // No handler here: an exception that escapes then reaches std::terminate with the throwing stack intact.
  Runtime::current().finish(thread, thread.entry(thread.argument));
}

void Execution::advance(Thread& thread, Loop known) {
  threads_.resume(thread);
  if (!is_running() || thread.status != Thread::Status::ready) return;
  loops_.note_arrival(thread, known);
  failed_rounds_.note_arrival(thread, known);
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
  Step step{.thread = thread.number, .stamp = graph_.next_stamp(), .site = thread.site_of(thread.next_kind)};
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
    return outcome_.fail(
        {Verdict::error,
         fmt::format(
             "the body has more than the limit of {} threads, its own included; a thread counts until it is joined",
             kMaxThreads),
         {{thread.number, thread.pending.trace, "starts one more"}}});
  }
  const Value stored = kind == EventKind::update_write ? thread.update_value : thread.pending.operand;
  Event& event = graph_.push(kind, thread.pending, step, is_access(kind) ? thread.location : kNone, stored);
  const EventId id = graph_.size() - 1;
  graph_.use_stamp(step.stamp);
  if (std::exchange(event.step.unchecked, false) && !rules_.last_event_keeps_seq_cst()) return outcome_.abandon();

  thread.has_unordered_past = event.porf != event.happens_before;
  if (kind != EventKind::update_write) thread.reply = {};
  if (is_access(kind)) {
    rules_.answer(thread, event);
    // A read-modify-write touches memory once, at its write.
    if (thread.status != Thread::Status::mid_update) memory_.access_atomically(thread, event);
  }
  if (!is_access(kind)) apply_to_threads(thread, step, kind);
  event.clock_ns = thread.clock_ns;
  if (event.is_write() || kind == EventKind::spawn) thread.published_events = event.index + 1;
  if (thread.pending.action == Action::expire) expire(thread, event);
  if (is_running() && thread.status == Thread::Status::ready) {
    const bool follows_its_read = kind == EventKind::update_write || thread.reply.timed_out;
    thread.loop.complete(thread.reply, follows_its_read ? event.previous : id, kind != EventKind::read,
                         thread.rounds.state.size());
    advance(thread, step.loop);
  }
  check_lock_freedom(thread);
}

void Execution::prepare_to_expire(Thread& thread) {
  if (thread.status != Thread::Status::blocked || !thread.deadline_ns) return;
  thread.status = Thread::Status::ready;
  thread.next_kind = EventKind::fence;
  thread.pending = {.pc = thread.pending.pc, .trace = thread.pending.trace, .action = Action::expire};
}

// Makes the timeout depend (porf) on all that the other threads did before they got stuck. So no write after the
// timeout can revisit one of their reads, and make it look as if they could have gone on.
void Execution::expire(Thread& thread, Event& event) {
  thread.reply.timed_out = true;
  for (const Thread* const other : threads_.started()) {
    if (other != &thread) event.porf.join(graph_.porf_after(stuck_judge().last_before_waiting(*other)));
  }
}

void Execution::fail_if_waiting_is_forbidden(const Thread& thread) {
  if (!is_running() || !subject_.referee->forbids_waiting(thread.number) || !stuck_judge().waits_for_another(thread))
    return;
  outcome_.fail({Verdict::not_lock_free,
                 "a call cannot finish while the other threads are paused",
                 {stuck_judge().describe(thread)}});
}

void Execution::resume_allocations() {
  const auto may_go_on = [&](const Thread* thread) {
    return thread->status == Thread::Status::allocating &&
           runtime_.allocations().is_freed(*runtime_.allocations().donor_for(thread->number));
  };
  while (is_running()) {
    const auto next = std::ranges::find_if(threads_.started(), may_go_on);
    if (next == threads_.started().end()) return;
    const EventId last = graph_.last_of((*next)->number);
    advance(**next, last != kNone && graph_[last].thread() == (*next)->number ? graph_[last].step.loop : Loop::unknown);
  }
}

void Execution::apply_to_threads(Thread& thread, const Step& step, EventKind kind) {
  if (kind == EventKind::join) {
    const Thread& joined = threads_[thread.pending.joined_thread()];
    thread.clock_ns = std::max(thread.clock_ns, joined.clock_ns);
    thread.spare_numbers |= (joined.spare_numbers | 1U << joined.number) & ~1U;
  } else if (kind == EventKind::finish) {
    thread.status = Thread::Status::finished;
    memory_.lifetimes().end_thread(thread, thread.pending.trace);
  } else if (kind == EventKind::spawn) {
    ++thread.children;
    thread.spare_numbers &= ~(1U << step.link);
    thread.reply.seen = static_cast<Value>(step.link);
    start_thread(static_cast<ThreadNumber>(step.link),
                 reinterpret_cast<void* (*)(void*)>(pointer_to(static_cast<Address>(thread.pending.expected))),
                 pointer_to(static_cast<Address>(thread.pending.operand)), &thread);
    if (thread.started_symmetric) *thread.started_symmetric |= 1U << step.link;
  }
}

bool Execution::arrives_at(const Step& step) {
  Thread* const thread = threads_.find(step.thread);
  if (thread != nullptr) prepare_to_expire(*thread);
  if (thread == nullptr || !threads_.can_step(*thread) || thread->site_of(thread->next_kind) != step.site) return false;
  if (!begins_access(thread->next_kind)) return true;
  memory_.locate(*thread);
  return step.link == kNone || graph_[step.link].location == thread->location;
}

void Execution::follow_one(const Step& step, bool is_new) {
  if (!arrives_at(step)) {
    Failure failure{Verdict::error,
                    "the body did something else when it was run again with the same values; it must not depend on "
                    "state outside itself, on input or on a random device"};
    if (const Thread* const thread = threads_.find(step.thread))
      failure.parties.push_back({thread->number, thread->pending.trace, "first differs on"});
    outcome_.fail(std::move(failure));
  }
  if (!is_running()) return;
  apply(step);
  if (is_new) examine_loop(threads_[step.thread]);
}

void Execution::follow(std::span<const Step> steps, std::size_t new_steps) {
  for (std::size_t place = 0; place < steps.size() && is_running(); ++place)
    follow_one(steps[place], place + new_steps >= steps.size());
}

Ending Execution::end() {
  if (is_running() && (stuck_judge().is_redundant() || stuck_judge().next_to_time_out() != nullptr)) outcome_.abandon();
  std::optional<Failure> hang = is_running() ? stuck_judge().failure() : std::nullopt;
  Fiber::leave_host();
  if (hang) {
    if (subject_.referee != nullptr) hang = subject_.referee->judge_hang(*hang);
    if (hang) outcome_.fail(std::move(*hang));
  } else if (is_running() && (subject_.fails_on_leak || !has_leaked_) && !stuck_judge().has_exited()) {
    look_for_leak();
  }
  memory_.end_execution();
  return outcome_.ending();
}

void Execution::look_for_leak() {
  const Heap::Block* const block = memory_.find_leak();
  if (block == nullptr) return;
  has_leaked_ = true;
  const std::string message = fmt::format("a block of {} bytes is never freed", block->range.size());
  if (!subject_.fails_on_leak)
    return runtime_.warnings().add(Warning::Kind::let_pass,
                                   message + " (fail_on_leak makes that a failure); it is allocated", *block->site);
  outcome_.fail({Verdict::leak, message, {{block->allocated_by.thread, block->allocated_by.trace, "allocates it"}}});
  for (const Thread* const thread : threads_.started()) outcome_.rest_on_all_of(thread->number);
}

}  // namespace ringside::explorer
