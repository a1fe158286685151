// Reads any supported input, telling the formats apart by content.
#pragma once

#include <filesystem>
#include <istream>

#include "log/log_file.hpp"
#include "log/range_cutter.hpp"
#include "support/progress.hpp"

namespace ringside::formats {

/// Both throw log::InputError, or log::UnknownFormat for what is no log or trace at all. A reader that can do so
/// cuts the log to the range as it goes, which the log's `window` then shows.
log::LogFile load(std::istream& input, const support::Progress& progress = {},
                  const std::optional<log::Range>& range = std::nullopt);
log::LogFile load(const std::filesystem::path& path, const support::Progress& progress = {},
                  const std::optional<log::Range>& range = std::nullopt);

bool is_schedule(const std::filesystem::path& path);
/// Whether `--update` may rewrite the file.
bool is_text_log(const std::filesystem::path& path);

}  // namespace ringside::formats
