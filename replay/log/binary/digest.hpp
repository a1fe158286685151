// A later range of time needs only two things of a run of chunks: what it leaves open, and the first use of each name,
// which decides that name's number. So its *digest* lacks the scopes and holds that began and ended in it with names
// that it had used before. Whatever is in doubt is kept.
#pragma once

#include <span>

#include "log/binary/chunks.hpp"

namespace ringside::log {

/// The chunks follow one another in one stream. Throws OutOfBytes.
BinaryChunks::Digest digest_of(const Spool& file, std::span<const BinaryChunks::Extent> chunks);

}  // namespace ringside::log
