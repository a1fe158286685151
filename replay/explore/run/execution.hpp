// One run of the body, a step at a time.
//
// The code that searches is the *host*. It picks a thread and a choice, and apply() adds that event to the graph and
// runs the thread on to its next operation. The threads never see this class: their hooks call the Runtime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "explore/run/loops/stuck_judge.hpp"
#include "explore/run/runtime.hpp"
#include "explore/run/snapshots.hpp"
#include "explore/run/step_rules.hpp"

namespace ringside::explorer {

class Execution {
 public:
  /// There is only one, because its threads have fixed addresses.
  static Execution& instance();

  /// Starts a search.
  void prepare(const Subject& subject);
  /// Whether the search has learned of choices that its earlier executions lacked.
  [[nodiscard]] bool is_outdated() const { return runtime_.has_learned() || memory_.has_learned(); }
  void start_over() {
    runtime_.start_over();
    memory_.start_over();
  }
  /// The subject, with all that the search has learned of it.
  [[nodiscard]] Subject learned_subject();
  /// Runs the body to its first operation. Each begin() needs an end().
  void begin(bool tracing = false);
  /// Does what begin() and follow() would, from a snapshot if it can.
  void begin_along(std::span<const Step> plan, std::size_t new_steps);
  /// The choice that is always consistent: to read the newest value, or to write after it.
  [[nodiscard]] Step newest_step(Thread& thread);
  /// The thread must be able to step, and the step must be one of its choices.
  void apply(const Step& step);
  /// Applies the steps; one that the body does not reach is an error. It examines the loops of the last `new_steps`.
  void follow(std::span<const Step> steps, std::size_t new_steps = 0);
  /// Finds out whether the step just taken has left the thread spinning.
  void examine_loop(Thread& thread) {
    if (const Loop kind = failed_rounds_.judge(thread); kind != Loop::unknown)
      graph_[graph_.last_of(thread.number)].step.loop = kind;
    probe_if_repeating(thread);
  }
  /// Probes the thread's loop if it needs that, and notes the result in the thread's last step.
  void probe_if_repeating(Thread& thread) {
    if (loops_.needs_probe(thread)) graph_[graph_.last_of(thread.number)].step.loop = loops_.probe(thread);
    check_lock_freedom(thread);
  }
  /// For `timeouts_only_when_stuck`: if the thread is blocked in a timed wait, its next step ends that.
  static void prepare_to_expire(Thread& thread);
  /// In a rehearsal, resumes each thread that waits to allocate a block which has now been freed.
  void resume_allocations();
  /// Call it when the execution has stopped or no thread can step. It judges any stuck threads, and tidies up.
  Ending end();

  // Its parts.

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] Runtime& runtime() { return runtime_; }
  [[nodiscard]] FailedRounds& failed_rounds() { return failed_rounds_; }
  [[nodiscard]] Snapshots& snapshots() { return snapshots_; }
  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Outcome& outcome() { return outcome_; }
  [[nodiscard]] const ThreadTable& threads() const { return threads_; }
  [[nodiscard]] StepRules& rules() { return rules_; }
  [[nodiscard]] Memory& memory() { return memory_; }
  [[nodiscard]] const LoopProber& loops() const { return loops_; }
  [[nodiscard]] StuckJudge stuck_judge() const { return {graph_, threads_}; }
  [[nodiscard]] const Tracer& tracer() const { return tracer_; }

  /// See Runtime::work().
  [[nodiscard]] std::uint64_t work() const { return runtime_.work(); }
  [[nodiscard]] bool is_running() const { return outcome_.is_running(); }
  [[nodiscard]] const std::optional<Failure>& failure() const { return outcome_.failure(); }

 private:
  Execution() = default;

  static void run_thread(void* argument);
  void start_thread(ThreadNumber number, void* (*entry)(void*), void* argument, const Thread* parent);
  void advance(Thread& thread, Loop known);
  void apply_to_threads(Thread& thread, const Step& step, EventKind kind);
  void look_for_leak();
  void expire(Thread& thread, Event& event);
  void check_lock_freedom(const Thread& thread) {
    if (subject_.referee != nullptr && thread.status != Thread::Status::ready) fail_if_waiting_is_forbidden(thread);
  }
  void fail_if_waiting_is_forbidden(const Thread& thread);
  void follow_one(const Step& step, bool is_new);
  bool arrives_at(const Step& step);

  Subject subject_;
  Graph graph_;
  Outcome outcome_{graph_};
  ThreadTable threads_;
  StepRules rules_{graph_, threads_};
  Memory memory_{graph_, threads_, outcome_};
  LoopProber loops_{graph_, threads_, memory_.heap(), outcome_};
  FailedRounds failed_rounds_{graph_, threads_, memory_, outcome_};
  Tracer tracer_;
  Runtime runtime_{subject_, graph_, threads_, memory_, loops_, failed_rounds_, tracer_, outcome_};
  Snapshots snapshots_{
      {graph_, threads_, memory_, failed_rounds_, runtime_.races(), runtime_.free_lists(), runtime_.allocations()}};
  bool has_leaked_ = false;
};

}  // namespace ringside::explorer
