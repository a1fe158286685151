#include "cli/report_command.hpp"

#include "cli/input.hpp"
#include "log/output_file.hpp"
#include "log/progress_line.hpp"
#include "report/page.hpp"

namespace ringside::cli {

ExitStatus run_report(const ReportOptions& options) {
  const Input input{options.path};
  const std::string title = std::filesystem::path(input.name()).filename().string();
  return input.guard([&] {
    input.refuse_to_replace_with(options.output);
    if (import::is_schedule(input.path)) {
      const log::ScheduleFile schedule = log::read_schedule(input.path);
      return log::write_file(options.output,
                             [&](std::ostream& output) { report::write_page(schedule, title, output); });
    }
    log::ProgressLine progress;
    log::Log log = input.load(progress.callback());
    const check::Replay replay = options.filter.replay(log, progress.callback());
    log::write_file(options.output, [&](std::ostream& output) {
      report::write_page(replay, title + options.filter.options(), output);
    });
  });
}

}  // namespace ringside::cli
