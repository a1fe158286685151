// One HTML file that needs nothing else. Its markup, style and script are the files in page/, and all that comes from
// the log is data, which the script puts on the page as text.
#pragma once

#include <ostream>
#include <string_view>

#include "check/replay.hpp"
#include "log/schedule_file.hpp"

namespace ringside::report {

void write_page(const check::Replay& replay, std::string_view file, std::ostream& output);
void write_page(const log::ScheduleFile& schedule, std::string_view file, std::ostream& output);

/// The page before and after its data, which the build makes from page/.
extern const std::string_view page_opening;
extern const std::string_view page_closing;

}  // namespace ringside::report
