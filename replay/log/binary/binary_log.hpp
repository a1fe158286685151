// The binary log, which docs/binary-log.md describes.
#pragma once

#include <ostream>
#include <string_view>

#include "log/log_file.hpp"
#include "log/range_cutter.hpp"
#include "support/progress.hpp"

namespace ringside::log {

bool looks_like_binary_log(std::string_view head) noexcept;
/// A truncated or damaged file gives its intact chunks, with gaps and a finding. Throws InputError.
/// Given a range, it keeps only that, and may throw EmptyRange.
LogFile read_binary_log(const Spool& bytes, const support::Progress& progress = {},
                        const std::optional<Range>& range = std::nullopt);
LogFile read_binary_log(std::string_view bytes);
void write_binary_log(const LogFile& file, std::ostream& output);

/// The event in the file's form: its time is used as ticks, and its ids as the file's numbers.
detail::StoredEvent as_stored(const Event& event);

}  // namespace ringside::log
