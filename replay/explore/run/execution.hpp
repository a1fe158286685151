// One run of the body, a step at a time.
//
// Whoever searches is the *host*. It picks a thread and a choice, and apply() adds that event to the graph and runs the
// thread on to its next operation. The hooks run on the fibers: perform() hands an operation to the host and returns
// its answer. Memory always holds the newest value of each atomic, which is what a plain access with no race must see.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "explore/model/graph.hpp"
#include "explore/model/seq_cst.hpp"
#include "explore/run/carry_over.hpp"
#include "explore/run/failure.hpp"
#include "explore/run/heap.hpp"
#include "explore/run/shadow.hpp"
#include "explore/run/thread.hpp"
#include "explore/run/tracer.hpp"

namespace ringside::explorer {

struct Subject {
  detail::Body body{};
  std::uint32_t spurious_failures = 0;
  /// If set, it sees each atomic operation and fence on its fiber, and may change its orders.
  std::function<void(const Thread&, Operation&)> reorder;
};

enum class Ending : std::uint8_t {
  complete,
  redundant,  ///< It is inconsistent, or a thread waits on a value that is no longer the newest; others cover it.
  failed,
  run_again,  ///< A loop turned out to end, and trying it spoiled the run. The graph's plan now says so.
};

class Execution {
 public:
  /// There is one, because its threads have fixed addresses.
  static Execution& instance();

  // For the host.

  /// Starts a search.
  void prepare(const Subject& subject);
  /// Runs the body to its first operation. Each begin() needs an end().
  void begin(bool tracing = false);
  /// The thread must be able to step, and the step must be one of its choices.
  void apply(const Step& step);
  /// Applies the steps while they fit; one that does not is an error. With `probes`, it tries each new loop.
  void follow(std::span<const Step> steps, bool probes);
  /// Tries the loop that the thread has begun to repeat, unless that is settled.
  void probe_if_repeating(Thread& thread);
  /// Tells a real deadlock from a redundant execution, once no thread can step, and tidies up.
  Ending end();
  void abandon() { stop_ = stop_.value_or(Ending::redundant); }
  void fail(Failure failure);

  [[nodiscard]] bool is_running() const { return !stop_; }
  [[nodiscard]] bool can_step(const Thread& thread) const {
    if (thread.status == Thread::Status::mid_update) return true;
    return thread.status == Thread::Status::ready &&
           (thread.next_kind != EventKind::join ||
            threads_[thread.pending.joined_thread()]->status == Thread::Status::finished);
  }
  /// In order of spawning.
  [[nodiscard]] std::span<Thread* const> threads() const { return started_; }
  [[nodiscard]] Thread* find_thread(int number) const;
  /// The choice that is always consistent: the newest value, or the end of the coherence order.
  [[nodiscard]] Step newest_step(Thread& thread);
  /// Whether the step is one of the thread's choices, as far as coherence goes.
  [[nodiscard]] bool is_coherent(const Thread& thread, const Step& step) const;
  /// Whether the read or write would keep the seq_cst order.
  [[nodiscard]] bool keeps_seq_cst(const Thread& thread, const Step& step);
  /// Whether another thread has written, or would write, something that the thread's wait or loop has not seen.
  [[nodiscard]] bool waits_on_old_value(const Thread& thread) const;

  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }
  [[nodiscard]] const TracePoint& trace_point(TraceId trace) const { return trace_points_[trace]; }
  /// Whether this is the run that the user is shown; the weakened runs of an audit are only evidence.
  [[nodiscard]] bool is_reporting() const { return tracing_ && !probing_ && !subject_.reorder; }
  [[nodiscard]] bool saw_instrumented_access() const { return saw_instrumented_access_; }
  [[nodiscard]] bool cut_a_long_loop() const { return cut_a_long_loop_; }
  [[nodiscard]] bool cut_a_counting_spin() const { return !counting_spins_.empty(); }
  [[nodiscard]] const CarryOver& carry_over() const { return carry_over_; }
  /// Rises whenever a thread is resumed.
  [[nodiscard]] std::uint64_t heartbeat() const { return heartbeat_; }

  // For the hooks, on a fiber.

  Reply perform(Thread& thread, const Operation& operation);
  void access(Thread& thread, Range range, Touch touch);
  void* allocate(Thread& thread, std::size_t size, std::size_t alignment);
  /// Only an instrumented caller's release is checked, since we do not see how the others synchronise.
  void release(Thread& thread, void* pointer, bool checked);
  /// Gives the guard of a static variable the value that it has from now on, in the thread's last operation too.
  void settle_guard(Thread& thread, Address guard);
  [[noreturn]] void fail_here(Thread& thread, Verdict verdict, std::string_view message,
                              std::string_view deed = "fails");
  [[nodiscard]] Heap& heap() { return heap_; }

 private:
  static constexpr std::uint32_t kMostRecordedRepeats = 4096;

  Execution();
  static void run_thread(void* argument);
  void start_thread(ThreadNumber number, void* (*entry)(void*), void* argument, std::int64_t clock_ns);
  void resume(Thread& thread);
  void advance(Thread& thread, Loop known);
  bool arrives_at(const Step& step);
  void locate(Thread& thread);
  void apply_access(Thread& thread, Event& event);
  ThreadNumber number_for_child(const Thread& parent);
  TraceId trace(Thread& thread, Address address);
  [[noreturn]] static void leave(Thread& thread);

  void check_access(const Thread& thread, Range range, Access access);
  void fail_on_conflict(Access earlier, Access access);
  void roll_back_outside_atomics();

  Loop probe(Thread& thread);
  void skip_long_loop(Thread& thread);
  [[nodiscard]] bool is_in_a_spin(const Event& write) const;
  [[nodiscard]] Ending judge_stuck_threads();
  [[nodiscard]] Failure::Party describe_stuck(const Thread& thread) const;

  Subject subject_;
  Graph graph_;
  SeqCstCheck seq_cst_;
  Shadow shadow_;
  Heap heap_;
  CarryOver carry_over_;
  std::array<std::unique_ptr<Thread>, kMaxThreads> threads_;
  std::vector<Thread*> started_;
  std::uint32_t started_mask_ = 0;
  /// A thread is its parent's nth child, and keeps its number however the spawns interleave.
  std::vector<std::pair<ThreadNumber, std::uint32_t>> lineage_;
  std::uint32_t next_stamp_ = 0;
  std::uint64_t heartbeat_ = 0;
  std::optional<Ending> stop_;
  std::optional<Failure> failure_;
  bool saw_instrumented_access_ = false;
  bool cut_a_long_loop_ = false;

  bool probing_ = false;
  std::map<Address, char> overwritten_by_probe_;
  std::unordered_set<std::uint64_t> counting_spins_;

  bool tracing_ = false;
  std::vector<TracePoint> trace_points_;
};

}  // namespace ringside::explorer
