#include "check/invariants/sched_invariants.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::check {
namespace {

/// Each CPU's switches, by time.
class SwitchIndex {
 public:
  explicit SwitchIndex(const log::Log& log) {
    for (const log::Event& event : log.events) {
      if (event.kind() == log::EventKind::context_switch) by_cpu_[event.cpu()].push_back(event.context_switch());
    }
    for (auto& [cpu, switches] : by_cpu_) std::ranges::sort(switches, {}, key_of);
  }

  /// Whether a switch ends the run as it says, and no other on its CPU falls inside it.
  [[nodiscard]] bool supports(ThreadId thread, const Run& run) const {
    const auto cpu = by_cpu_.find(run.cpu);
    if (cpu == by_cpu_.end()) return false;
    const std::vector<ContextSwitch>& switches = cpu->second;
    const auto later = std::ranges::upper_bound(switches, run.from, {}, &ContextSwitch::time);
    if (later == switches.begin() || std::prev(later)->time != run.from) return false;
    if (!run.to) return later == switches.end();
    const ContextSwitch ending{*run.to, run.cpu, thread, run.successor, run.reason};
    return (later == switches.end() || later->time >= *run.to) &&
           std::ranges::binary_search(switches, key_of(ending), {}, key_of);
  }

 private:
  static std::tuple<Time, ThreadId, ThreadId, SwitchReason> key_of(const ContextSwitch& change) {
    return {change.time, change.old_thread, change.new_thread, change.reason};
  }

  std::map<CpuId, std::vector<ContextSwitch>> by_cpu_;
};

const char* fault_in(const ThreadSchedule& thread, const SwitchIndex& switches) {
  std::span<const Wait> waits = thread.waits();
  TimeAndCount run_total;
  OffCpu wait_totals;
  const Run* previous = nullptr;
  for (const Run& run : thread.runs()) {
    if (!switches.supports(thread.id(), run)) return "a run does not lie between two consecutive switches of its CPU";
    if (previous != nullptr) {
      if (!previous->to || *previous->to > run.from) return "two of its runs overlap";
      if (!waits.empty() && waits.front() == Wait{*previous->to, run.from, previous->reason}) {
        wait_totals[previous->reason] += {elapsed(*previous->to, run.from), 1};
        waits = waits.subspan(1);
      }
    }
    if (run.to) run_total += {elapsed(run.from, *run.to), 1};
    previous = &run;
  }
  if (!waits.empty()) return "a wait does not join two consecutive runs";
  if (run_total != thread.run_total() || wait_totals != thread.wait_totals())
    return "its totals disagree with its runs and waits";
  return nullptr;
}

const char* fault_in(const ScopeTotals& scope) {
  Duration off_cpu{};
  for (const auto& [reason, part] : scope.off_cpu) off_cpu += part.time;
  return scope.self > scope.total || off_cpu > scope.total ? "its self or off-CPU time exceeds its total" : nullptr;
}

const char* fault_in(const Fiber& fiber) {
  Duration attached{};
  const FiberInterval* previous = nullptr;
  for (const FiberInterval& interval : fiber.intervals) {
    if (previous != nullptr && (!previous->to || *previous->to > interval.from)) return "two of its intervals overlap";
    attached += elapsed(interval.from, interval.to.value_or(interval.from));
    previous = &interval;
  }
  return attached != fiber.attached || fiber.running > attached ? "its totals disagree with its intervals" : nullptr;
}

void report(const char* fault, std::string_view kind, std::string_view name, std::vector<Failure>& failures) {
  if (fault != nullptr)
    failures.push_back({Failure::Kind::invariant, 0, fmt::format("{} {}: {}", kind, support::shown(name), fault)});
}

}  // namespace

void check_schedule_invariants(const log::Log& log, std::span<const ThreadSchedule> threads,
                               std::vector<Failure>& failures) {
  const SwitchIndex switches(log);
  for (const ThreadSchedule& thread : threads)
    report(fault_in(thread, switches), "thread", log.threads[thread.id()], failures);
}

void check_scope_invariants(const log::Log& log, std::span<const ScopeTotals> scopes, std::span<const Fiber> fibers,
                            std::vector<Failure>& failures) {
  for (const ScopeTotals& scope : scopes) report(fault_in(scope), "scope", log.scopes[scope.id], failures);
  for (const Fiber& fiber : fibers) report(fault_in(fiber), "fiber", log.fibers[fiber.id], failures);
}

}  // namespace ringside::check
