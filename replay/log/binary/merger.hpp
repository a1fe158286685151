#pragma once

#include <functional>
#include <span>

#include "log/binary/chunks.hpp"
#include "log/binary/names.hpp"

namespace ringside::log {

/// Takes some events, and says whether it wants more.
using EventBatchSink = std::function<bool(std::span<const Event>)>;

/// Merges the streams by their ticks, which stay unconverted. It expands shorthands, and puts gaps where records are
/// missing. An event is out of order only if its own stream was, or if it is such a gap.
void merge_streams(const Spool& file, const BinaryChunks& chunks, BinaryNames& names, const EventBatchSink& sink);

}  // namespace ringside::log
