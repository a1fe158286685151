// What the hooks call, on a thread's fiber. perform() hands an operation to the host and returns its answer, and the
// rest is done without leaving the fiber. Nothing here can choose a step or start an execution; see Execution for that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "explore/model/graph.hpp"
#include "explore/run/code_coverage.hpp"
#include "explore/run/loops/failed_rounds.hpp"
#include "explore/run/loops/loop_prober.hpp"
#include "explore/run/memory/allocation_log.hpp"
#include "explore/run/memory/free_lists.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/subject.hpp"
#include "explore/run/threads/thread_table.hpp"
#include "explore/run/tracer.hpp"
#include "explore/run/waits/predicate_waits.hpp"
#include "explore/run/waits/reader_words.hpp"
#include "explore/run/warnings.hpp"

namespace ringside::explorer {

class Runtime {
 public:
  Runtime(const Subject& subject, const Graph& graph, ThreadTable& threads, Memory& memory, LoopProber& loops,
          FailedRounds& failed_rounds, Tracer& tracer, Outcome& outcome)
      : subject_(subject),
        graph_(graph),
        threads_(threads),
        memory_(memory),
        loops_(loops),
        failed_rounds_(failed_rounds),
        tracer_(tracer),
        outcome_(outcome) {
    only = this;
  }
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  /// A hook has the signature of the function that it stands in for, so it cannot be handed this. Call it only while a
  /// body runs.
  static Runtime& current() { return *only; }

  // For Execution.

  void begin_search();
  void begin_execution();
  /// Whether the hooks have learned of choices that the earlier executions lacked.
  [[nodiscard]] bool has_learned() const {
    return free_lists_.has_learned() || reader_words_.has_learned() || predicate_waits_.has_learned();
  }
  void start_over();

  // For the hooks.

  Reply perform(Thread& thread, const Operation& operation);
  /// Fills in the fields that depend on the call stack. perform() does that itself, except for an open store, which is
  /// performed only at the next hook. See hooks/plain_access.hpp.
  void note_origin(Thread& thread, Operation& operation, std::size_t bytes);
  /// `site` is the call of the hook, for an access that an accepted race could turn into events.
  void access(Thread& thread, Range range, Touch touch, Address site = 0);
  /// A store that is also checked for races when it is drained.
  void store_streaming(Thread& thread, Range range);
  void drain_streaming_stores(Thread& thread);
  /// These two take a lock, condition variable, semaphore or barrier.
  void use(Thread& thread, Range object);
  void destroy(Thread& thread, Range object);
  /// With `freed`, it gives that block out again.
  void* allocate(Thread& thread, Heap::Request request, Address caller, Address freed = 0);
  /// `is_checked` is for instrumented callers only, since how other code synchronises cannot be seen.
  void free(Thread& thread, Range range, bool is_checked);
  /// The thread returns from the instrumented function with this frame pointer.
  void leave_frame(Thread& thread, Address top) {
    if (top > thread.visited_stack.begin || thread.has_unordered_past || tracer_.is_on())
      return leave_frame_slowly(thread, top);
    thread.calls.leave({top, 0, static_cast<std::int16_t>(graph_.count_of(thread.number))});
  }
  /// The thread runs its exit handlers, and ends.
  [[noreturn]] void finish(Thread& thread, void* result);
  /// The thread takes no more steps, though it has not finished.
  [[noreturn]] void stop(Thread& thread, Thread::Status status);
  void warn(Thread& thread, Address caller, Warning::Kind kind, std::string_view message);
  /// See Memory::settle_guard().
  void settle_guard(Thread& thread, Address guard);
  /// `verb` says in the report what the thread does, and `object` is the address that it does it to, if any.
  [[noreturn]] void fail_here(Thread& thread, Verdict verdict, std::string_view message,
                              std::string_view verb = "fails", Address object = 0);
  /// Whether the end of every other thread happens before what this one does next.
  [[nodiscard]] bool is_alone(const Thread& thread) const;
  [[nodiscard]] bool is_traced() const { return tracer_.is_on(); }
  /// Whether this is the run that the user is shown. The weakened runs of an audit are not.
  [[nodiscard]] bool is_reporting() const { return is_tracing() && !subject_.reorder; }

  /// The thread has learned something that makes this execution useless.
  [[noreturn]] void abandon(Thread& thread);

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const ThreadTable& threads() const { return threads_; }
  [[nodiscard]] const LoopProber& loops() const { return loops_; }
  [[nodiscard]] Memory& memory() { return memory_; }

  // What the hooks gather.

  [[nodiscard]] AcceptedRaces& races() { return races_; }
  [[nodiscard]] FreeLists& free_lists() { return free_lists_; }
  [[nodiscard]] AllocationLog& allocations() { return allocations_; }
  [[nodiscard]] CodeCoverage& coverage() { return coverage_; }
  [[nodiscard]] PredicateWaits& predicate_waits() { return predicate_waits_; }
  [[nodiscard]] ReaderWords& reader_words() { return reader_words_; }
  [[nodiscard]] Warnings& warnings() { return warnings_; }
  /// A measure of cost that grows roughly with running time, but is the same on every machine.
  [[nodiscard]] std::uint64_t work() const { return work_ + threads_.heartbeat() * kWorkOfAStep; }
  void add_work(std::uint64_t work) { work_ += work; }

 private:
  /// An allocation or a free cannot be undone, so it rules out a failed round, and ends the thread's CriticalSection.
  void note_allocation_or_free(Thread& thread);
  void leave_frame_slowly(Thread& thread, Address top);
  void describe_access(TraceId trace, const Thread& thread, Range range, bool writes, Address site);
  [[nodiscard]] bool is_tracing() const { return tracer_.is_on() && !loops_.is_active(); }
  TraceId trace(Thread& thread, Address address) {
    return is_tracing() ? tracer_.record(thread, address, memory_.heap(), threads_) : 0;
  }

  // A plain access counts as 1.
  static constexpr std::uint64_t kWorkOfAStep = 8;
  static constexpr std::uint64_t kWorkOfARun = 50;

  static inline Runtime* only = nullptr;

  const Subject& subject_;
  const Graph& graph_;
  ThreadTable& threads_;
  Memory& memory_;
  LoopProber& loops_;
  FailedRounds& failed_rounds_;
  Tracer& tracer_;
  Outcome& outcome_;
  ReaderWords reader_words_;
  PredicateWaits predicate_waits_{memory_};
  AcceptedRaces races_;
  FreeLists free_lists_;
  AllocationLog allocations_;
  CodeCoverage coverage_;
  Warnings warnings_;
  std::uint64_t work_ = 0;
};

}  // namespace ringside::explorer
