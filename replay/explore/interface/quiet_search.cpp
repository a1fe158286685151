#include "explore/interface/quiet_search.hpp"

#include "explore/report/failure_report.hpp"
#include "explore/searcher.hpp"

namespace ringside::explorer {

Findings search_quietly(const Check& check, std::optional<std::uint64_t> most_work) {
  Execution& execution = Execution::instance();
  Searcher searcher(execution, subject_of(check), check.options);
  const Progress progress = searcher.run(most_work);
  const bool has_failed = progress.stop == Progress::Stop::failure;
  return {.executions = progress.executions,
          .failure = has_failed ? std::optional(execution.failure()->verdict) : std::nullopt,
          .is_complete = progress.stop == Progress::Stop::exhausted,
          .ran_out_of_time = progress.stop == Progress::Stop::time_bound,
          .threads = execution.threads().started().size(),
          .warnings = searcher.warnings(),
          .caveats = searcher.caveats(),
          .runs_unseen_code = execution.runtime().warnings().has_unseen(),
          .cut_a_long_loop = execution.loops().cut_a_long_loop(),
          .carry_over = describe_carry_over(execution.memory().outside().first_shared()),
          .racy_sites = execution.runtime().races().sites()};
}

std::uint64_t work_done() { return Execution::instance().work(); }

std::uint32_t reached_accesses() { return Execution::instance().runtime().coverage().reached(); }

void forget_reached_accesses() { Execution::instance().runtime().coverage().clear(); }

}  // namespace ringside::explorer
