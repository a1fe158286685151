#include "report/page/page.hpp"

#include <sstream>

#include "report/page/page_frame.hpp"
#include "report/page/page_strings.hpp"
#include "report/page/page_tables.hpp"
#include "report/page/page_timeline.hpp"
#include "report/text/summary.hpp"

namespace ringside::report {
namespace {

constexpr std::size_t kMostSteps = 300;

}  // namespace

void write_page(const check::Replay& replay, std::string_view file, std::ostream& output) {
  write_page_around(file, output, [&](support::JsonWriter& json) {
    json.member("events", replay.analysis.log.events.size());
    json.member("length", elapsed(replay.analysis.first_time, replay.analysis.last_time));
    json.array("caveats", caveats_of(replay.analysis),
               [&](const std::string& caveat) { json.value(abridged(caveat, 2000)); });
    json.member("endsEarly", replay.analysis.log.window.value_or(log::Window{}).ends_early);
    json.member("verdict", verdict_of(replay));
    json.member("offset", replay.analysis.log.window.value_or(log::Window{}).offset);
    json.member("isFiltered", !replay.analysis.selection.is_everything());
    std::ostringstream steps;
    write_script_results(replay, kMostSteps, steps);
    json.member("scriptResults", abridged(steps.view(), 100'000));
    write_tables(replay, json);
    json.key("timeline").object([&] { write_timeline(replay.analysis, json); });
  });
}

void write_page(const log::ScheduleFile& schedule, std::string_view file, std::ostream& output) {
  write_page_around(file, output, [&](support::JsonWriter& json) {
    json.member("check", schedule.check);
    json.member("verdict", schedule.verdict);
    json.member("explanation", schedule.explanation);
    json.objects("steps", schedule.steps, [&](const log::ScheduleStep& step) {
      json.member("thread", step.thread);
      json.member("operation", step.operation);
      json.member("reads", step.reads);
      json.member("starts", step.starts);
      json.member("comment", step.comment);
    });
  });
}

}  // namespace ringside::report
