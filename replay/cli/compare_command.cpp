#include "cli/compare_command.hpp"

#include "analysis/analysis.hpp"
#include "cli/input.hpp"
#include "report/comparison.hpp"
#include "support/progress_line.hpp"

namespace ringside::cli {

ExitStatus run_compare(const CompareOptions& options) {
  std::vector<report::RunFigures> runs;
  for (const Input& input : {Input{options.before}, Input{options.after}}) {
    const ExitStatus status = input.guard([&] {
      support::ProgressLine progress;
      log::LogFile file = input.load(progress.callback());
      runs.emplace_back(analysis::analyse(file.trace, progress.callback(), options.filter.apply_to(file)));
    });
    if (status != ExitStatus::fine) return status;
  }
  if (options.json) {
    report::write_json_comparison(runs[0], runs[1], std::cout);
  } else {
    report::write_comparison(runs[0], runs[1], options.top, std::cout);
  }
  return ExitStatus::fine;
}

}  // namespace ringside::cli
