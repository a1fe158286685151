// Reads any supported input, telling the formats apart by content.
#pragma once

#include <filesystem>
#include <istream>

#include "log/log_file.hpp"
#include "support/progress.hpp"

namespace ringside::formats {

/// Both throw log::InputError, or log::UnknownFormat for what is no log or trace at all.
log::LogFile load(std::istream& input, const support::Progress& progress = {});
log::LogFile load(const std::filesystem::path& path, const support::Progress& progress = {});

bool is_schedule(const std::filesystem::path& path);
/// Whether `--update` may rewrite the file.
bool is_text_log(const std::filesystem::path& path);

}  // namespace ringside::formats
