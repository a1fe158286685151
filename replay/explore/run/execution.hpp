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
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "explore/interface/referee.hpp"
#include "explore/model/graph.hpp"
#include "explore/run/code_coverage.hpp"
#include "explore/run/loops/failed_rounds.hpp"
#include "explore/run/loops/loop_prober.hpp"
#include "explore/run/loops/stuck_judge.hpp"
#include "explore/run/memory/accepted_races.hpp"
#include "explore/run/memory/allocation_log.hpp"
#include "explore/run/memory/free_lists.hpp"
#include "explore/run/memory/memory.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/snapshots.hpp"
#include "explore/run/step_rules.hpp"
#include "explore/run/threads/thread_table.hpp"
#include "explore/run/tracer.hpp"
#include "explore/run/waits/predicate_waits.hpp"
#include "explore/run/waits/reader_words.hpp"
#include "explore/run/warnings.hpp"

namespace ringside::explorer {

struct Subject {
  detail::Body body{};
  std::uint32_t spurious_failures = 0;
  /// If set, it sees each atomic operation and fence on its fiber, and may change its orders.
  std::function<void(const Thread&, Operation&)> reorder;
  bool fresh_globals = false;
  bool reuse_addresses = false;
  bool fails_on_leak = false;
  bool is_exhaustive = false;
  bool is_replay = false;
  int schedule_version = log::kScheduleVersion;  ///< The version of the schedule that is replayed.
  bool timeouts_only_when_stuck = false;
  bool leaves_no_trace = false;  ///< Undo every write outside the body, even to variables that collect outcomes.
  std::vector<std::string> trusted_calls;
  std::vector<std::string> accepted_races;
  AcceptedRaces::Sites racy_sites;
  std::uint32_t readers = 0;  ///< See ReaderWords.
  std::set<std::size_t> reused_sizes;
  AssemblyRules::Learned assembly;
  Referee* referee = nullptr;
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
  /// Whether the search has learned of choices that its earlier executions lacked.
  [[nodiscard]] bool is_outdated() const {
    return free_lists_.has_learned() || reader_words_.has_learned() || predicate_waits_.has_learned() ||
           memory_.has_learned();
  }
  void start_over() {
    free_lists_.start_over();
    reader_words_.start_over();
    predicate_waits_.start_over();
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

  // For the hooks, on a fiber.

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
  /// Whether this is the run that the user is shown. The weakened runs of an audit are not.
  [[nodiscard]] bool is_reporting() const { return is_tracing() && !subject_.reorder; }

  // Its parts.

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] AcceptedRaces& races() { return races_; }
  [[nodiscard]] FreeLists& free_lists() { return free_lists_; }
  [[nodiscard]] AllocationLog& allocations() { return allocations_; }
  [[nodiscard]] CodeCoverage& coverage() { return coverage_; }
  [[nodiscard]] PredicateWaits& predicate_waits() { return predicate_waits_; }
  [[nodiscard]] ReaderWords& reader_words() { return reader_words_; }
  [[nodiscard]] FailedRounds& failed_rounds() { return failed_rounds_; }
  [[nodiscard]] Snapshots& snapshots() { return snapshots_; }
  [[nodiscard]] Warnings& warnings() { return warnings_; }
  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Outcome& outcome() { return outcome_; }
  [[nodiscard]] const ThreadTable& threads() const { return threads_; }
  [[nodiscard]] StepRules& rules() { return rules_; }
  [[nodiscard]] Memory& memory() { return memory_; }
  [[nodiscard]] const LoopProber& loops() const { return loops_; }
  [[nodiscard]] StuckJudge stuck_judge() const { return {graph_, threads_}; }
  [[nodiscard]] const Tracer& tracer() const { return tracer_; }

  /// A measure of cost that grows roughly with running time, but is the same on every machine.
  [[nodiscard]] std::uint64_t work() const { return work_ + threads_.heartbeat() * kWorkOfAStep; }
  void add_work(std::uint64_t work) { work_ += work; }
  [[nodiscard]] bool is_running() const { return outcome_.is_running(); }
  [[nodiscard]] const std::optional<Failure>& failure() const { return outcome_.failure(); }

 private:
  Execution() = default;

  static void run_thread(void* argument);
  void start_thread(ThreadNumber number, void* (*entry)(void*), void* argument, const Thread* parent);
  void advance(Thread& thread, Loop known);
  void apply_to_threads(Thread& thread, const Step& step, EventKind kind);
  /// An allocation or a free cannot be undone, so it rules out a failed round, and ends the thread's CriticalSection.
  void note_allocation_or_free(Thread& thread);
  void leave_frame_slowly(Thread& thread, Address top);
  void describe_access(TraceId trace, const Thread& thread, Range range, bool writes, Address site);
  void look_for_leak();
  void expire(Thread& thread, Event& event);
  void check_lock_freedom(const Thread& thread) {
    if (subject_.referee != nullptr && thread.status != Thread::Status::ready) fail_if_waiting_is_forbidden(thread);
  }
  void fail_if_waiting_is_forbidden(const Thread& thread);
  void follow_one(const Step& step, bool is_new);
  bool arrives_at(const Step& step);
  [[nodiscard]] bool is_tracing() const { return tracer_.is_on() && !loops_.is_active(); }
  TraceId trace(Thread& thread, Address address) {
    return is_tracing() ? tracer_.record(thread, address, memory_.heap(), threads_) : 0;
  }

  // A plain access counts as 1.
  static constexpr std::uint64_t kWorkOfAStep = 8;
  static constexpr std::uint64_t kWorkOfARun = 50;

  static inline Execution* only = nullptr;

  Subject subject_;
  Graph graph_;
  Outcome outcome_{graph_};
  ThreadTable threads_;
  StepRules rules_{graph_, threads_};
  Memory memory_{graph_, threads_, outcome_};
  LoopProber loops_{graph_, threads_, memory_.heap(), outcome_};
  FailedRounds failed_rounds_{graph_, threads_, memory_, outcome_};
  ReaderWords reader_words_;
  PredicateWaits predicate_waits_{memory_};
  Tracer tracer_;
  AcceptedRaces races_;
  FreeLists free_lists_;
  AllocationLog allocations_;
  CodeCoverage coverage_;
  Warnings warnings_;
  Snapshots snapshots_{{graph_, threads_, memory_, failed_rounds_, races_, free_lists_, allocations_}};
  bool has_leaked_ = false;
  std::uint64_t work_ = 0;
};

}  // namespace ringside::explorer
