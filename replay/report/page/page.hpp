// The pages of a replay and of an explorer's schedule.
#pragma once

#include <ostream>
#include <string_view>

#include "check/replay.hpp"
#include "log/schedule_file.hpp"

namespace ringside::report {

void write_page(const check::Replay& replay, std::string_view file, std::ostream& output);
void write_page(const log::ScheduleFile& schedule, std::string_view file, std::ostream& output);

}  // namespace ringside::report
