#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include "log/log_file.hpp"

namespace ringside::log {

/// Writes the text log, with each line of `comment` as a comment below the header.
void write_text_log(const LogFile& file, std::ostream& output, std::string_view comment = {});
std::string to_text(const LogFile& file, std::string_view comment = {});
std::string to_text(const Log& log);

void write_fixture_script(const LogFile& file, std::ostream& output);
void write_comment(std::string_view comment, std::ostream& output);

/// One line of the log, without its line feed.
std::string to_text(const Log& log, const Event& event);
std::string to_text(const Statement& expectation);

}  // namespace ringside::log
