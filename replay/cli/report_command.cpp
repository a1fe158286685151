#include "cli/report_command.hpp"

#include "check/replay.hpp"
#include "cli/input.hpp"
#include "hunt/suites/suite_report.hpp"
#include "report/page/page.hpp"
#include "support/output_file.hpp"
#include "support/progress_line.hpp"

namespace ringside::cli {

ExitStatus run_report(const ReportOptions& options) {
  const Input input{options.path};
  const std::string title = std::filesystem::path(input.name()).filename().string();
  return input.guard([&] {
    input.refuse_to_replace_with(options.output);
    if (hunt::is_saved_run(input.path)) {
      const hunt::SavedRun saved = hunt::read_saved_run(input.path);
      return support::write_file(options.output,
                                 [&](std::ostream& output) { hunt::write_failure_page(saved, title, output); });
    }
    if (formats::is_schedule(input.path)) {
      const log::ScheduleFile schedule = log::read_schedule(input.path);
      return support::write_file(options.output,
                                 [&](std::ostream& output) { report::write_page(schedule, title, output); });
    }
    support::ProgressLine progress;
    const log::LogFile file = options.filter.load(input, progress.callback());
    const check::Replay replay = check::replay(
        file, progress.callback(),
        {analysis::Detail::families, options.filter.selection_in(file.trace), {}, analysis::Analysis::kCostliestLocks});
    support::write_file(options.output, [&](std::ostream& output) {
      report::write_page(replay, title + options.filter.options(), output);
    });
  });
}

}  // namespace ringside::cli
