#include "report/json/json_report.hpp"

#include <ranges>
#include <span>
#include <variant>

#include "analysis/finding_message.hpp"
#include "check/figures.hpp"
#include "check/statements.hpp"
#include "report/text/table.hpp"
#include "support/json_writer.hpp"

namespace ringside::report {
namespace {

class JsonReport {
 public:
  JsonReport(const check::Replay& replay, const JsonOptions& options, std::ostream& output)
      : replay_(replay), analysis_(replay.analysis), log_(analysis_.log), options_(options), json_(output) {}

  void write() {
    json_.object([&] {
      if (options_.file) json_.member("file", *options_.file);
      json_.objects("locks", analysis_.selected_locks(), [&](LockId lock) { write_lock(lock); });
      write_conditions();
      json_.key("sched").object([&] { write_schedule(); });
      write_scopes_and_fibers();
      if (replay_.results.ring) json_.key("ring").object([&] { write_ring(*replay_.results.ring); });
      write_clock();
      json_.member("gaps", analysis_.gaps);
      json_.member("dropped", analysis_.dropped);
      write_verdict();
    });
  }

 private:
  void write_thread_name(ThreadId thread) {
    json_.member("name", log_.threads[thread]);
    if (const auto label = log_.thread_labels.find(thread); label != log_.thread_labels.end())
      json_.member("label", label->second);
    if (log_.thread_processes.contains(thread)) json_.member("process", log_.thread_processes.at(thread));
  }

  void write_figure(const check::NamedFigure& figure) {
    std::visit([&](auto value) { json_.member(figure.name, value); }, figure.value);
  }

  void write_figures(std::span<const check::NamedFigure> figures) {
    for (const check::NamedFigure& figure : figures) write_figure(figure);
  }

  void write_lock(LockId id) {
    const LockTimeline& lock = analysis_.locks[raw(id)];
    const analysis::LockCost& cost = analysis_.costs[raw(id)];
    json_.member("name", log_.locks[id]);
    write_figures(check::figures_of(lock, cost));
    write_cost(cost);
    json_.array("threads", lock.threads(), [&](const LockThread& thread) {
      if (analysis_.selection.has(thread.id())) json_.object([&] { write_lock_thread(thread, cost.end); });
    });
  }

  void write_site(std::string_view key, std::optional<SiteId> site) {
    json_.member(key, site ? std::optional<std::string_view>(log_.sites[*site]) : std::nullopt);
  }

  void write_spread(std::string_view key, const analysis::Spread& spread) {
    json_.key(key).object([&] {
      write_figures(check::totals_of(spread));
      write_figures(check::percentiles_of(spread));
    });
  }

  void write_cost(const analysis::LockCost& cost) {
    write_figure(check::contended_obtains_of(cost));
    write_spread("contended_waits", cost.waits);
    write_spread("holds", cost.holds);
    write_figures(check::holder_off_cpu_of(cost));
    json_.objects("blame", cost.blame, [&](const analysis::Blame& blame) {
      write_site("holder_site", blame.holder);
      write_site("waiter_site", blame.waiter);
      json_.member("ns", blame.time);
    });
  }

  void write_conditions() {
    json_.objects("conditions", std::views::iota(0U, log_.conditions.size()), [&](std::uint32_t number) {
      const analysis::ConditionResult& condition = analysis_.conditions[number];
      json_.member("name", log_.conditions[log::ConditionId{number}]);
      write_spread("sleeps", condition.sleeps);
      write_figure(check::open_time_of(condition));
      write_figure(check::notifies_of(condition));
    });
  }

  void write_cycle(const analysis::Cycle& cycle) {
    json_.objects("cycle", cycle, [&](const analysis::CycleStep& step) {
      json_.member("thread", log_.threads[step.thread]);
      json_.member("holds", log_.locks[step.held]);
      write_site("hold_site", step.hold_site);
      json_.member("wants", log_.locks[step.wanted]);
      write_site("wait_site", step.wait_site);
    });
  }

  void write_lock_thread(const LockThread& thread, Time end) {
    write_thread_name(thread.id());
    write_figures(check::figures_of(thread));
    json_.member("open_wait_ns", elapsed(thread.waiting_since().value_or(end), end));
    json_.member("lost_ns", thread.lost_time(end));
    json_.member("first_ns", thread.first_time());
    json_.member("last_ns", thread.last_time());
    if (!options_.detail) return;
    json_.objects("segments", thread.segments(), [&](const Segment& segment) {
      json_.member("from_event", segment.from());
      json_.member("to_event", segment.to());
      json_.member("state", check::name_of(segment.state()));
    });
    json_.objects("marks", thread.marks(), [&](const Mark& mark) {
      json_.member("event", mark.event);
      json_.member("site", log_.sites[mark.site]);
    });
  }

  void write_off_cpu(const OffCpu& off_cpu, Duration whole) {
    json_.key("off_cpu").object([&] {
      for (const OffCpu::value_type& part : off_cpu) {
        json_.key(name_of(part.first)).object([&] {
          json_.member("ns", part.second.time);
          json_.member("count", part.second.count);
          json_.member("percent", percent(part.second.time, whole));
          json_.member("class", name_of(class_of(part.first)));
        });
      }
    });
  }

  void write_schedule() {
    write_figures(check::figures_of(analysis_.schedule));
    json_.objects("threads", analysis_.selected_schedules(),
                  [&](const ThreadSchedule* thread) { write_scheduled_thread(*thread); });
  }

  void write_scheduled_thread(const ThreadSchedule& thread) {
    const OffCpu off_cpu = thread.wait_totals();
    Duration waited{};
    for (const OffCpu::value_type& part : off_cpu) waited += part.second.time;
    write_thread_name(thread.id());
    json_.member("run_ns", thread.run_total().time);
    json_.member("wait_ns", waited);
    write_off_cpu(off_cpu, waited + thread.run_total().time);
    if (!options_.detail) return;
    json_.objects("runs", thread.runs(), [&](const Run& run) {
      json_.member("from_ns", run.from);
      json_.member("to_ns", run.to);
      json_.member("cpu", run.cpu);
      json_.member("reason", run.to ? std::optional(name_of(run.reason)) : std::nullopt);
      json_.member("successor", run.to ? std::optional<std::string_view>(log_.threads[run.successor]) : std::nullopt);
    });
    json_.objects("waits", thread.waits(), [&](const Wait& wait) {
      json_.member("from_ns", wait.from);
      json_.member("to_ns", wait.to);
      json_.member("reason", name_of(wait.reason));
    });
  }

  void write_scopes_and_fibers() {
    json_.objects("scopes", analysis_.scopes.scopes(), [&](const ScopeTotals& scope) {
      json_.member("name", log_.scopes[scope.id]);
      write_figures(check::figures_of(scope));
      write_figures(check::percentiles_of(analysis_.scope_lengths[raw(scope.id)]));
      write_off_cpu(scope.off_cpu, scope.total);
    });
    json_.objects("fibers", analysis_.fibers.fibers(), [&](const Fiber& fiber) {
      json_.member("name", log_.fibers[fiber.id]);
      write_figures(check::figures_of(fiber));
    });
  }

  void write_ring(const check::RingResult& ring) {
    write_figures(check::figures_of(ring.counters));
    json_.array("visits", ring.visits, [&](const std::vector<std::string>& names) {
      json_.array({}, names, [&](const std::string& name) { json_.value(name); });
    });
  }

  void write_clock() {
    json_.objects("ticks", replay_.results.ticks,
                  [&](const check::TickResult& ticks) { write_figures(check::figures_of(ticks)); });
    json_.objects("spin", replay_.results.spin,
                  [&](const SpinCounts& counts) { write_figures(check::figures_of(counts)); });
  }

  void write_verdict() {
    json_.objects("findings", analysis_.findings, [&](const log::Finding& finding) {
      json_.member("kind", log::name_of(finding.kind));
      json_.member("line", finding.line);
      json_.member("message", analysis::message_of(finding, analysis_));
      if (finding.cycle) write_cycle(analysis_.cycles[*finding.cycle]);
    });
    json_.objects("failures", replay_.failures, [&](const check::Failure& failure) {
      json_.member("kind", check::name_of(failure.kind));
      json_.member("line", failure.line);
      json_.member("message", failure.message);
    });
  }

  const check::Replay& replay_;
  const analysis::Analysis& analysis_;
  const log::Log& log_;
  const JsonOptions& options_;
  support::JsonWriter json_;
};

}  // namespace

void write_json(const check::Replay& replay, const JsonOptions& options, std::ostream& output) {
  JsonReport(replay, options, output).write();
  output.put('\n');
}

}  // namespace ringside::report
