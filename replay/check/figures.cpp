#include "check/figures.hpp"

namespace ringside::check {
namespace {

NamedFigure counted(std::string_view name, std::uint64_t count) { return {name, count}; }

NamedFigure json_only(NamedFigure figure) {
  figure.is_json_only = true;
  return figure;
}

}  // namespace

NamedFigures<12> figures_of(const analysis::LockResult& lock) {
  const LockFigures& figures = lock.figures;
  return {{{"contended", figures.contended},
           {"lost_ns", lock.cost.lost},
           {"hold_ns", figures.hold.closed},
           json_only({"open_hold_ns", figures.hold.open(lock.end)}),
           {"wait_ns", figures.wait.closed},
           json_only({"open_wait_ns", figures.wait.open(lock.end)}),
           {"shared_hold_ns", figures.shared_hold.closed},
           json_only({"open_shared_hold_ns", figures.shared_hold.open(lock.end)}),
           {"shared_wait_ns", figures.shared_wait.closed},
           json_only({"open_shared_wait_ns", figures.shared_wait.open(lock.end)}),
           json_only(counted("obtains", figures.obtains)),
           counted("max_waiters", figures.max_waiters)}};
}

NamedFigures<2> figures_of(const analysis::LockUser& thread) {
  return {{{"wait_ns", thread.wait_time}, counted("waits", thread.waits)}};
}

NamedFigure contended_obtains_of(const analysis::LockCost& cost) {
  return counted("contended_obtains", cost.contended_obtains);
}

NamedFigures<2> holder_off_cpu_of(const analysis::LockCost& cost) {
  return {{{"holder_preempted_ns", cost.holder_preempted}, {"holder_asleep_ns", cost.holder_asleep}}};
}

NamedFigures<2> totals_of(const analysis::Spread& spread) {
  return {counted("count", spread.count), json_only({"total_ns", spread.total})};
}

NamedFigures<3> percentiles_of(const analysis::Spread& spread) {
  return {{{"median_ns", spread.median}, {"p99_ns", spread.p99}, {"max_ns", spread.longest}}};
}

NamedFigure open_time_of(const analysis::ConditionResult& condition) { return {"open_ns", condition.unfinished.time}; }

NamedFigure notifies_of(const analysis::ConditionResult& condition) { return counted("notifies", condition.notifies); }

NamedFigures<4> figures_of(const Schedule& schedule) {
  const TimeAndCount runs = schedule.run_total();
  return {{counted("switches", schedule.switch_count()),
           counted("cpus", schedule.cpu_count()),
           counted("runs", runs.count),
           {"run_ns", runs.time}}};
}

NamedFigures<5> figures_of(const ScopeTotals& scope) {
  return {{counted("count", scope.count),
           counted("open", scope.open),
           {"total_ns", scope.total},
           {"self_ns", scope.self},
           json_only({"lock_wait_ns", scope.lock_wait})}};
}

NamedFigures<2> figures_of(const Fiber& fiber) {
  return {{{"attached_ns", fiber.attached}, {"run_ns", fiber.running}}};
}

NamedFigures<3> figures_of(const RingCounters& counters) {
  return {counted("claims", counters.claims), counted("dropped", counters.dropped),
          counted("resident", counters.resident)};
}

NamedFigures<2> figures_of(const TickResult& ticks) {
  return {{counted("us", ticks.microseconds), {"ns", ticks.nanoseconds}}};
}

NamedFigures<2> figures_of(const SpinCounts& counts) {
  return {counted("yields", counts.pauses_per_yield), counted("spins", counts.yields_per_step)};
}

}  // namespace ringside::check
