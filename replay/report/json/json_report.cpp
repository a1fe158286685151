#include "report/json/json_report.hpp"

#include <ranges>
#include <span>
#include <variant>

#include "analysis/finding_message.hpp"
#include "analysis/locks/families.hpp"
#include "check/figures.hpp"
#include "check/statements.hpp"
#include "report/lock_ranking.hpp"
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
      json_.objects("locks", analysis_.selected_locks(), [&](const analysis::LockResult* lock) { write_lock(*lock); });
      json_.objects("families", analysis_.families, [&](const analysis::LockFamily& family) { write_family(family); });
      write_conditions();
      json_.key("sched").object([&] { write_schedule(); });
      write_scopes_and_fibers();
      if (replay_.results.ring) json_.key("ring").object([&] { write_ring(*replay_.results.ring); });
      write_clock();
      json_.member("gaps", analysis_.gaps);
      json_.member("dropped", analysis_.dropped);
      json_.member("stalled_ns", analysis_.stalled);
      json_.array("caveats", log_.caveats, [&](const std::string& caveat) { json_.value(caveat); });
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

  void write_lock(const analysis::LockResult& lock) {
    json_.member("name", log_.locks[lock.id]);
    write_figures(check::figures_of(lock));
    write_cost(lock.cost);
    json_.objects("blame", analysis::blame_by_line(log_, lock.cost.blame),
                  [&](const analysis::Blame& blame) { write_blame(blame); });
    json_.array("threads", lock.users, [&](const analysis::LockUser& user) {
      if (analysis_.selection.has(user.id)) json_.object([&] { write_lock_thread(lock, user); });
    });
  }

  void write_family(const analysis::LockFamily& family) {
    json_.member("name", family.name);
    json_.member("locks", family.locks);
    json_.member("lost_ns", family.cost.lost);
    json_.member("obtains", family.cost.obtains);
    write_cost(family.cost);
    write_stack("made_at",
                log_.origins.contains(family.first) ? std::optional(log_.origins.at(family.first)) : std::nullopt);
    json_.objects("blame", ranked_blame(log_, family.cost), [&](const BlameRow& row) {
      write_blame(row.lines);
      write_stack("holder_stack", row.worst_stacks.holder);
      write_stack("waiter_stack", row.worst_stacks.waiter);
    });
  }

  void write_site(std::string_view key, std::optional<SiteId> site) {
    json_.member(key, site ? std::optional(log_.site_name(*site)) : std::nullopt);
  }

  void write_stack(std::string_view key, std::optional<SiteId> site) {
    json_.array(key, site ? log_.frames_of(*site) : std::vector<std::string_view>(),
                [&](std::string_view frame) { json_.value(frame); });
  }

  void write_lock_name(std::string_view key, LockId lock) {
    json_.member(key, lock == analysis::kNoLock ? std::nullopt : std::optional(log_.locks[lock]));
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
  }

  void write_blame(const analysis::Blame& blame) {
    write_site("holder_site", blame.holder);
    write_site("waiter_site", blame.waiter);
    json_.member("ns", blame.time);
  }

  void write_condition(std::string_view name, const analysis::ConditionResult& condition) {
    json_.member("name", name);
    write_spread("sleeps", condition.sleeps);
    write_figure(check::open_time_of(condition));
    write_figure(check::notifies_of(condition));
  }

  void write_conditions() {
    json_.objects("conditions", std::views::iota(0U, log_.conditions.size()), [&](std::uint32_t number) {
      write_condition(log_.conditions[log::ConditionId{number}], analysis_.conditions[number]);
    });
    json_.objects("condition_families", analysis_.condition_families, [&](const analysis::ConditionFamily& family) {
      write_condition(family.name, family);
      json_.member("conditions", family.conditions);
      json_.member("futex", family.is_futex);
      write_stack("sleeper_stack", main_site(log_, family.sleep_sites));
      write_stack("waker_stack", main_site(log_, family.waker_sites));
    });
  }

  void write_cycle(const analysis::Cycle& cycle) {
    json_.objects("cycle", cycle, [&](const analysis::CycleStep& step) {
      json_.member("thread", log_.threads[step.thread]);
      write_lock_name("holds", step.held);
      write_site("hold_site", step.hold_site);
      write_lock_name("wants", step.wanted);
      write_site("wait_site", step.wait_site);
    });
  }

  void write_lock_thread(const analysis::LockResult& lock, const analysis::LockUser& user) {
    write_thread_name(user.id);
    write_figures(check::figures_of(user));
    json_.member("open_wait_ns", elapsed(user.waiting_since.value_or(lock.end), lock.end));
    json_.member("lost_ns", user.lost);
    json_.member("first_ns", user.first_time);
    json_.member("last_ns", user.last_time);
    if (!options_.detail) return;
    const LockThread& thread = *analysis_.timelines[raw(lock.id)].find(user.id);
    json_.objects("segments", thread.segments(), [&](const Segment& segment) {
      json_.member("from_event", segment.from());
      json_.member("to_event", segment.to());
      json_.member("state", check::name_of(segment.state()));
    });
    json_.objects("marks", thread.marks(), [&](const Mark& mark) {
      json_.member("event", mark.event);
      write_site("site", mark.site);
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
    const OffCpu& off_cpu = thread.wait_totals();
    Duration waited{};
    for (const OffCpu::value_type& part : off_cpu) waited += part.second.time;
    write_thread_name(thread.id());
    json_.member("run_ns", thread.run_total().time);
    json_.member("wait_ns", waited);
    json_.member("runnable_ns", thread.runnable());
    if (analysis_.unexplained_sleep.contains(thread.id()))
      json_.member("unexplained_sleep_ns", analysis_.unexplained_sleep.at(thread.id()));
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

  void write_instance(const ScopeTotals& scope, std::size_t rank) {
    const ScopeInstance& instance = scope.longest[rank];
    json_.member("thread", log_.threads[instance.thread]);
    json_.member("from_ns", instance.from);
    json_.member("ns", instance.length);
    json_.member("self_ns", instance.self);
    json_.member("lock_wait_ns", instance.lock_wait);
    json_.objects("children", instance.children, [&](const ScopeInstance::Child& child) {
      json_.member("name", log_.scopes[child.id]);
      json_.member("count", child.total.count);
      json_.member("ns", child.total.time);
    });
    const auto waits = analysis_.instance_waits.find({scope.id, rank});
    json_.objects("lock_waits",
                  waits == analysis_.instance_waits.end() ? std::vector<analysis::InstanceWait>() : waits->second,
                  [&](const analysis::InstanceWait& wait) {
                    write_lock_name("lock", wait.lock);
                    json_.member("holder", log_.threads[wait.holder]);
                    write_site("holder_site", wait.holder_site);
                    json_.member("ns", wait.time);
                    json_.member("held_ns", wait.held);
                  });
    write_off_cpu(instance.off_cpu, instance.length);
  }

  void write_scopes_and_fibers() {
    json_.objects("scopes", analysis_.scopes.scopes(), [&](const ScopeTotals& scope) {
      json_.member("name", log_.scopes[scope.id]);
      write_figures(check::figures_of(scope));
      write_figures(check::percentiles_of(analysis_.scope_lengths[raw(scope.id)]));
      write_off_cpu(scope.off_cpu, scope.total);
      if (log_.scope_sources.contains(scope.id)) json_.member("source", log_.scope_sources.at(scope.id));
      json_.objects("longest", std::views::iota(std::size_t{0}, scope.longest.size()),
                    [&](std::size_t rank) { write_instance(scope, rank); });
    });
    json_.objects("calls", analysis_.scopes.calls(), [&](const ScopeCall& call) {
      json_.member("name", log_.scopes[call.id]);
      json_.member("parent", call.parent == ScopeCall::kNone ? std::nullopt : std::optional(call.parent));
      json_.member("count", call.count);
      json_.member("total_ns", call.total);
      json_.member("self_ns", call.self);
      json_.member("max_ns", call.longest);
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
    json_.member("suppressed", analysis_.suppressed);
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
