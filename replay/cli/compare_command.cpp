#include "cli/compare_command.hpp"

#include "analysis/analysis.hpp"
#include "cli/input.hpp"
#include "report/comparison.hpp"
#include "support/progress_line.hpp"

namespace ringside::cli {
namespace {

ExitStatus judge(const report::RunFigures& before, report::RunFigures& after, report::Gate gate,
                 const CompareOptions& options) {
  const Input later{options.after};
  if (options.scopes.empty() && !options.filter.locks.empty()) after.scopes = before.scopes;
  bool has_compared = !after.locks.empty();
  for (const auto& [name, was] : before.scopes) {
    const bool is_there = after.scopes.contains(name) && after.scopes.at(name).count != 0;
    if (!is_there && was.count != 0)
      later.complain(0, "it has no finished scope " + support::shown(name) + " to compare");
    has_compared |= is_there && was.count != 0;
  }
  if (!has_compared) {
    later.complain(0, "--fail-over has nothing to compare: no lock, and no scope that both runs finished");
    return ExitStatus::bad_input;
  }
  const std::vector<std::string> found = report::regressions(before, after, gate);
  for (const std::string& regression : found)
    later.complain(0, fmt::format("failing over {}%: {}", gate.percent, regression));
  return found.empty() ? ExitStatus::fine : ExitStatus::check_failed;
}

}  // namespace

ExitStatus run_compare(const CompareOptions& options) {
  const Duration noise = duration_in(options.noise);
  std::vector<report::RunFigures> runs;
  for (const Input& input : {Input{options.before}, Input{options.after}}) {
    const ExitStatus status = input.guard([&] {
      support::ProgressLine progress;
      const log::LogFile file = options.filter.load(input, progress.callback());
      report::RunFigures& run =
          runs.emplace_back(analysis::analyse(file.trace, progress.callback(),
                                              {analysis::Detail::families, options.filter.selection_in(file.trace)}),
                            options.scopes);
      if (options.scopes.empty()) return;
      if (run.scopes.empty()) throw log::InputError(0, "no scope has a name that --scope gives; * stands for any text");
      if (options.filter.locks.empty()) run.locks.clear();
    });
    if (status != ExitStatus::fine) return status;
  }
  if (options.json) {
    report::write_json_comparison(runs[0], runs[1], std::cout);
  } else {
    report::write_comparison(runs[0], runs[1], options.top, std::cout);
  }
  return options.fail_over ? judge(runs[0], runs[1], {*options.fail_over, noise}, options) : ExitStatus::fine;
}

}  // namespace ringside::cli
