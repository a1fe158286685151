// A log's index consists of the digests of its runs of chunks. To read a range of time, the reader takes the digests in
// place of the runs that lie before the range.
#pragma once

#include <filesystem>

#include <ringside/detail/binary_writer.hpp>

#include "log/binary/chunks.hpp"

namespace ringside::log {

/// Keeps only the digests that end before `until`, computing them first if the file has none. Returns how many events
/// those digests omit.
std::uint64_t keep_digests_before(Ticks until, const Spool& file, BinaryChunks& chunks);

/// Indexes a log of stamped events that `writer` has flushed to `file` and not yet finished.
void add_index(const std::filesystem::path& file, detail::BinaryWriter& writer);

}  // namespace ringside::log
