#include "explore/interface/body.hpp"

#include "explore/run/execution.hpp"

namespace ringside::explorer {
namespace {

Operation on_signal(int number, Action action, Order order) {
  return {.operand = 1, .address = kModelWord | kNoObject | (number + 1U) * 8, .action = action, .order = order};
}

}  // namespace

// Not by std::exchange, of which the check may have an instrumented copy.
Unobserved::Unobserved() : thread_(current_thread) {
  current_thread = nullptr;
  // A Speculation could not undo what it does not see.
  if (thread_ != nullptr && thread_->is_speculating) Runtime::current().stop(*thread_, Thread::Status::pruned);
}

Unobserved::~Unobserved() { current_thread = thread_; }

ThreadNumber Unobserved::thread() const { return thread_->number; }

void Unobserved::forbid_spurious_failures() const { thread_->spurious_left = 0; }

void Unobserved::begin_next_task() const { thread_->calls.begin_next_task(); }

void Unobserved::send_signal(int number) const {
  Runtime::current().perform(*thread_, on_signal(number, Action::signal, Order::release));
}

void Unobserved::await_signal(int number) const {
  Runtime::current().perform(*thread_, on_signal(number, Action::take_signal, Order::acquire));
}

void Unobserved::fail(Verdict verdict, std::string_view message, std::string_view verb) const {
  Runtime::current().fail_here(*thread_, verdict, message, verb);
}

void adopt_block(const void* block) { Runtime::current().memory().outside().adopt_block(address_of(block)); }

const Graph& current_graph() { return Runtime::current().graph(); }

bool is_traced() { return Runtime::current().is_traced(); }

bool has_finished(ThreadNumber thread) {
  return Runtime::current().threads()[thread].status == Thread::Status::finished;
}

bool awaits_an_initialiser(ThreadNumber thread) {
  return Runtime::current().threads()[thread].pending.action == Action::once;
}

Verdict verdict_of_failure() { return Execution::instance().failure()->verdict; }

}  // namespace ringside::explorer
