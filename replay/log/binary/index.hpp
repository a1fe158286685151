// A log's index is the digests of its runs of chunks. They are read in place of the runs that lie before a range of
// time.
#pragma once

#include <filesystem>

#include <ringside/detail/binary_writer.hpp>

#include "log/binary/chunks.hpp"

namespace ringside::log {

/// Leaves `chunks` with digests only of what lies before `until`, and makes them if the file has none. Returns how many
/// events they leave out.
std::uint64_t keep_digests_before(Ticks until, const Spool& file, BinaryChunks& chunks);

/// Indexes a log of stamped events that `writer` has flushed to `file` and not yet finished.
void add_index(const std::filesystem::path& file, detail::BinaryWriter& writer);

}  // namespace ringside::log
