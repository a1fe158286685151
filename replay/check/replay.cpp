#include "check/replay.hpp"

#include <utility>

#include "check/expectations.hpp"
#include "check/invariants/lock_invariants.hpp"
#include "check/invariants/sched_invariants.hpp"

namespace ringside::check {
namespace {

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

Replay replay(const log::LogFile& file, const support::Progress& progress, analysis::Options options) {
  const log::Log& log = file.trace;
  if (!file.script.expectations.empty()) options.detail = analysis::Detail::history;
  LockAuditor auditor(log);
  Replay result{analysis::analyse(log, progress, std::move(options), &auditor), file.script};
  check_schedule_invariants(log, result.analysis.order, result.analysis.schedule.threads(), result.failures);
  auditor.report(result.failures);
  check_scope_invariants(log, result.analysis.scopes.scopes(), result.analysis.fibers.fibers(), result.failures);
  run_script(result);
  if (result.analysis.selection.is_everything()) check_expectations(result, result.failures);
  return result;
}

}  // namespace ringside::check
