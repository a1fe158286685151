#include "cli/compare_command.hpp"

#include <cmath>

#include "analysis/analysis.hpp"
#include "cli/input.hpp"
#include "log/text/fields.hpp"
#include "report/gate.hpp"
#include "support/progress_line.hpp"

namespace ringside::cli {
namespace {

/// Reports each scope that the later run lacks. Returns false if the runs share no scope or, when the earlier run has
/// no scopes, if the later run has no locks.
bool can_be_compared(const report::RunFigures& before, const report::RunFigures& after, const Input& later) {
  bool had_scopes = false;
  bool shares_a_scope = false;
  for (const auto& [name, was] : before.scopes) {
    if (was.count == 0) continue;
    const bool is_there = after.scopes.contains(name) && after.scopes.at(name).count != 0;
    if (!is_there) later.complain(0, "it has no finished scope " + support::shown(name) + " to compare");
    had_scopes = true;
    shares_a_scope |= is_there;
  }
  return had_scopes ? shares_a_scope : !after.locks.empty();
}

/// False, with a message, for a run whose slow part may have been dropped.
bool is_whole(const report::RunFigures& run, const Input& input) {
  if (run.gaps != 0) {
    input.complain(0,
                   fmt::format("--fail-over cannot judge a run in which events were dropped, and this has {}; record "
                               "it again, or leave them out with --from, --to or --thread",
                               support::counted(run.gaps, "gap")));
  }
  return run.gaps == 0;
}

ExitStatus judge(const report::RunFigures& before, const report::RunFigures& after, report::Gate gate,
                 const Input& earlier, const Input& later) {
  if (!is_whole(before, earlier)) return ExitStatus::bad_input;
  const bool is_comparable = can_be_compared(before, after, later);
  const std::vector<std::string> found = report::regressions(before, after, gate);
  for (const std::string& regression : found)
    later.complain(0, fmt::format("failing over {}%: {}", gate.percent, regression));
  if (!found.empty()) return ExitStatus::check_failed;
  if (!is_whole(after, later)) return ExitStatus::bad_input;
  if (is_comparable) return ExitStatus::fine;
  later.complain(0, "--fail-over has nothing to compare; to judge the locks alone, add --lock '*'");
  return ExitStatus::bad_input;
}

double percent_in(std::string_view text) {
  const std::string_view number = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  const double percent = log::to_number<double>(number).value_or(-1);
  if (!std::isfinite(percent) || percent < 0)
    throw std::invalid_argument("--fail-over takes a percentage, such as 20, and not " + support::excerpt(text));
  return percent;
}

}  // namespace

ExitStatus run_compare(const CompareOptions& options) {
  const report::Gate gate{percent_in(options.fail_over.value_or("0")),
                          options.noise ? std::optional(duration_in(*options.noise)) : std::nullopt};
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
  report::join_moved_locks(runs[0], runs[1]);
  if (options.json) {
    report::write_json_comparison(runs[0], runs[1], std::cout);
  } else {
    report::write_comparison(runs[0], runs[1], options.top, std::cout);
  }
  if (options.scopes.empty() && !options.filter.locks.empty()) runs[0].scopes.clear();
  return options.fail_over ? judge(runs[0], runs[1], gate, Input{options.before}, Input{options.after})
                           : ExitStatus::fine;
}

}  // namespace ringside::cli
