// One run of the body, a step at a time.
//
// The code that searches is the *host*. It picks a thread and a choice, and apply() adds that event to the graph and
// runs the thread on to its next operation. The hooks run on the threads' fibers: perform() hands an operation to the
// host and returns its answer. Execution only passes control between the two; each of its parts does one job, and none
// of them knows Execution.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "explore/model/graph.hpp"
#include "explore/run/loop_prober.hpp"
#include "explore/run/memory.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/step_rules.hpp"
#include "explore/run/stuck_judge.hpp"
#include "explore/run/thread_table.hpp"
#include "explore/run/tracer.hpp"

namespace ringside::explorer {

struct Subject {
  detail::Body body{};
  std::uint32_t spurious_failures = 0;
  /// If set, it sees each atomic operation and fence on its fiber, and may change its orders.
  std::function<void(const Thread&, Operation&)> reorder;
};

class Execution {
 public:
  /// There is only one, because its threads have fixed addresses.
  static Execution& instance();
  /// The same, for the hooks, which need it only while a body runs and cannot afford to test whether it exists.
  static Execution& current() { return *only; }

  // For the host.

  /// Starts a search.
  void prepare(const Subject& subject);
  /// Runs the body to its first operation. Each begin() needs an end().
  void begin(bool tracing = false);
  /// The choice that is always consistent: to read the newest value, or to write after it.
  [[nodiscard]] Step newest_step(Thread& thread);
  /// The thread must be able to step, and the step must be one of its choices.
  void apply(const Step& step);
  /// Applies the steps; one that the body does not reach is an error. With `probes`, it probes each new loop.
  void follow(std::span<const Step> steps, bool probes);
  /// Probes the thread's loop if it needs that, and notes the result in the thread's last step.
  void probe_if_repeating(Thread& thread) {
    if (loops_.needs_probe(thread)) graph_[graph_.last_of(thread.number)].step.loop = loops_.probe(thread);
  }
  /// Call it when the execution has stopped or no thread can step. It judges any stuck threads, and tidies up.
  Ending end();

  // For the hooks, on a fiber.

  Reply perform(Thread& thread, const Operation& operation);
  void access(Thread& thread, Range range, Touch touch);
  void* allocate(Thread& thread, std::size_t size, std::size_t alignment);
  /// `checked` is for instrumented callers only, since how other code synchronises cannot be seen.
  void release(Thread& thread, void* pointer, bool checked);
  /// See Memory::settle_guard().
  void settle_guard(Thread& thread, Address guard);
  [[noreturn]] void fail_here(Thread& thread, Verdict verdict, std::string_view message,
                              std::string_view deed = "fails");
  /// Whether this is the run that the user is shown. The weakened runs of an audit are not.
  [[nodiscard]] bool is_reporting() const { return is_tracing() && !subject_.reorder; }

  // Its parts.

  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Outcome& outcome() { return outcome_; }
  [[nodiscard]] const ThreadTable& threads() const { return threads_; }
  [[nodiscard]] StepRules& rules() { return rules_; }
  [[nodiscard]] Memory& memory() { return memory_; }
  [[nodiscard]] const LoopProber& loops() const { return loops_; }
  [[nodiscard]] StuckJudge stuck_judge() const { return {graph_, threads_}; }
  [[nodiscard]] const Tracer& tracer() const { return tracer_; }

  [[nodiscard]] bool is_running() const { return outcome_.is_running(); }
  [[nodiscard]] const std::optional<Failure>& failure() const { return outcome_.failure(); }

 private:
  Execution() = default;

  static void run_thread(void* argument);
  void start_thread(ThreadNumber number, void* (*entry)(void*), void* argument, std::int64_t clock_ns);
  void advance(Thread& thread, Loop known);
  bool arrives_at(const Step& step);
  [[nodiscard]] bool is_tracing() const { return tracer_.is_on() && !loops_.is_active(); }
  TraceId trace(Thread& thread, Address address) {
    return is_tracing() ? tracer_.record(thread, address, memory_.heap(), threads_) : 0;
  }

  static inline Execution* only = nullptr;

  Subject subject_;
  Graph graph_;
  Outcome outcome_{graph_};
  ThreadTable threads_;
  StepRules rules_{graph_, threads_};
  Memory memory_{graph_, outcome_};
  LoopProber loops_{threads_, outcome_};
  Tracer tracer_;
  std::uint32_t next_stamp_ = 0;
};

}  // namespace ringside::explorer
