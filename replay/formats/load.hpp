// Reads any supported input, telling the formats apart by content.
#pragma once

#include <filesystem>
#include <istream>

#include "log/log_file.hpp"
#include "log/range_cutter.hpp"
#include "support/progress.hpp"

namespace ringside::formats {

/// Both throw log::InputError, or log::UnknownFormat if the input is not a log or trace. Some readers cut the log to
/// `range` while reading; the log's `window` is set if they did.
log::LogFile load(std::istream& input, const support::Progress& progress = {},
                  const std::optional<log::Range>& range = std::nullopt);
log::LogFile load(const std::filesystem::path& path, const support::Progress& progress = {},
                  const std::optional<log::Range>& range = std::nullopt);

bool is_schedule(const std::filesystem::path& path);
/// Whether `--update` may rewrite the file.
bool is_text_log(const std::filesystem::path& path);

}  // namespace ringside::formats
