#include "check/invariants/sched_invariants.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::check {
namespace {

/// Walks the switches and the runs together, and finds threads with a run that does not lie between two switches.
class RunMatcher {
 public:
  RunMatcher(std::uint32_t thread_count, std::span<const ThreadSchedule> threads) : cursors_(thread_count) {
    for (const ThreadSchedule& thread : threads) cursors_[raw(thread.id())].thread = &thread;
  }

  void observe(const ContextSwitch& change) {
    Cpu& cpu = cpus_[change.cpu];
    if (cpu.latest != change.time) cpu.before = std::exchange(cpu.latest, change.time);
    Cursor& cursor = cursors_[raw(change.old_thread)];
    for (; cursor.thread != nullptr && cursor.next < cursor.thread->run_count(); ++cursor.next) {
      const Run run = cursor.thread->run(cursor.next);
      if (!run.to || *run.to > change.time) break;
      cursor.is_unmatched |= *run.to != change.time;
      if (!cursor.is_unmatched) cursor.ending.emplace(run.cpu, run.successor, run.reason, run.from, *run.to);
    }
    for (const std::optional<Time> from : {cpu.before, cpu.latest}) {
      if (from) cursor.ending.erase({change.cpu, change.new_thread, change.reason, *from, change.time});
    }
  }

  [[nodiscard]] bool supports(const ThreadSchedule& thread) const {
    const Cursor& cursor = cursors_[raw(thread.id())];
    for (std::size_t index = cursor.next; index < thread.run_count(); ++index) {
      const Run run = thread.run(index);
      if (run.to || !cpus_.contains(run.cpu) || cpus_.at(run.cpu).latest != run.from) return false;
    }
    return !cursor.is_unmatched && cursor.ending.empty();
  }

 private:
  /// The last two distinct times at which the CPU had a switch.
  struct Cpu {
    std::optional<Time> before;
    std::optional<Time> latest;
  };
  struct Cursor {
    const ThreadSchedule* thread = nullptr;
    std::size_t next = 0;
    /// The runs that should have ended by now, but have no matching switch yet.
    std::set<std::tuple<CpuId, ThreadId, SwitchReason, Time, Time>> ending;
    bool is_unmatched = false;
  };

  std::map<CpuId, Cpu> cpus_;
  std::vector<Cursor> cursors_;  ///< By ThreadId.
};

const char* fault_in(const ThreadSchedule& thread, const RunMatcher& matcher) {
  TimeAndCount run_total;
  OffCpu wait_totals;
  std::optional<Run> previous;
  for (std::size_t index = 0; index < thread.run_count(); ++index) {
    const Run run = thread.run(index);
    if (previous && (!previous->to || *previous->to > run.from)) return "two of its runs overlap";
    if (const std::optional<Wait> wait = thread.wait_before(index))
      wait_totals[previous ? previous->reason : wait->reason] +=
          {elapsed(previous ? *previous->to : wait->from, run.from), 1};
    if (run.to) run_total += {elapsed(run.from, *run.to), 1};
    previous = run;
  }
  if (!matcher.supports(thread)) return "a run does not lie between two consecutive switches of its CPU";
  if (run_total != thread.run_total() || wait_totals != thread.wait_totals())
    return "its totals disagree with its runs and waits";
  return nullptr;
}

const char* fault_in(const ScopeTotals& scope) {
  Duration off_cpu{};
  for (const auto& [reason, part] : scope.off_cpu) off_cpu += part.time;
  return std::max({scope.self, off_cpu, scope.lock_wait}) > scope.total ? "a part of its time exceeds its total"
                                                                        : nullptr;
}

const char* fault_in(const Fiber& fiber) {
  return fiber.running > fiber.attached ? "it ran for longer than it was attached" : nullptr;
}

void report(const char* fault, std::string_view kind, std::string_view name, std::vector<Failure>& failures) {
  if (fault != nullptr)
    failures.push_back({Failure::Kind::invariant, 0, fmt::format("{} {}: {}", kind, support::shown(name), fault)});
}

}  // namespace

void check_schedule_invariants(const log::Log& log, const analysis::TimeOrder& order,
                               std::span<const ThreadSchedule> threads, std::vector<Failure>& failures) {
  RunMatcher matcher(log.threads.size(), threads);
  order.for_each({log::EventKind::context_switch},
                 [&](const log::Event& event, EventIndex) { matcher.observe(event.context_switch()); });
  for (const ThreadSchedule& thread : threads)
    report(fault_in(thread, matcher), "thread", log.threads[thread.id()], failures);
}

void check_scope_invariants(const log::Log& log, std::span<const ScopeTotals> scopes, std::span<const Fiber> fibers,
                            std::vector<Failure>& failures) {
  for (const ScopeTotals& scope : scopes) report(fault_in(scope), "scope", log.scopes[scope.id], failures);
  for (const Fiber& fiber : fibers) report(fault_in(fiber), "fiber", log.fibers[fiber.id], failures);
}

}  // namespace ringside::check
