#include "check/replay.hpp"

#include <memory>
#include <span>
#include <utility>

#include "analysis/observer.hpp"
#include "check/expectations.hpp"
#include "check/invariants/lock_invariants.hpp"
#include "check/invariants/sched_invariants.hpp"

namespace ringside::check {
namespace {

/// Checks the engine's invariants on what an analysis builds.
class EngineAudit final : public analysis::Observer {
 public:
  explicit EngineAudit(const log::Log& log) : log_(log) {}

  void on_schedule(const Schedule& schedule) override {
    check_schedule_invariants(log_, schedule.threads(), failures_);
  }
  void on_timelines(std::span<const LockTimeline> locks) override {
    locks_ = std::make_unique<LockAuditor>(log_, locks);
  }
  void on_lock_event(const log::Event& event) override { locks_->observe(event); }
  void on_lock_finished(LockId lock) override { locks_->finish(lock); }

  std::vector<Failure> finish(const analysis::Analysis& analysis) && {
    if (locks_) locks_->report(failures_);
    locks_.reset();
    check_scope_invariants(log_, analysis.scopes.scopes(), analysis.fibers.fibers(), failures_);
    return std::move(failures_);
  }

 private:
  const log::Log& log_;
  std::unique_ptr<LockAuditor> locks_;
  std::vector<Failure> failures_;
};

void run_script(Replay& replay) {
  const log::FixtureScript& script = replay.script;
  if (script.ring) {
    std::vector<log::Finding> findings;
    replay.results.ring = replay_ring(*script.ring, script.ring_steps, findings, replay.failures);
    replay.analysis.add_findings(findings);
  }
  replay.results.ticks = replay_ticks(script.tick_intervals, replay.failures);
  replay.results.spin = replay_pauses(script.pauses);
  replay.results.calibrations = replay_spin_requests(script.spin_requests);
}

}  // namespace

Replay replay(const log::LogFile& file, const support::Progress& progress, analysis::Selection selection) {
  EngineAudit audit(file.trace);
  Replay result{analysis::analyse(file.trace, progress, std::move(selection), &audit), file.script};
  result.failures = std::move(audit).finish(result.analysis);
  run_script(result);
  if (result.analysis.selection.is_everything()) check_expectations(result, result.failures);
  return result;
}

}  // namespace ringside::check
