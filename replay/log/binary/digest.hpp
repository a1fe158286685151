// To read a later range of time, only two things are needed from a run of earlier chunks: what it leaves open, and the
// first use of each name, which decides that name's number. So the run's *digest* omits each scope and hold that both
// begins and ends in the run and uses no new name. When in doubt, an event is kept.
#pragma once

#include <span>

#include "log/binary/chunks.hpp"

namespace ringside::log {

/// The chunks must be consecutive in one stream. Throws OutOfBytes.
BinaryChunks::Digest digest_of(const Spool& file, std::span<const BinaryChunks::Extent> chunks);

}  // namespace ringside::log
