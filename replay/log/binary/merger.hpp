#pragma once

#include <functional>
#include <span>

#include "log/binary/chunks.hpp"
#include "log/binary/names.hpp"

namespace ringside::log {

/// Takes a batch of events. Returns false to stop the merge.
using EventBatchSink = std::function<bool(std::span<const Event>)>;

/// Merges the streams by their raw ticks. It expands shorthands, and inserts gaps where records are missing. An event
/// comes out of order only if it was out of order in its own stream, or if it is one of those gaps.
void merge_streams(const Spool& file, const BinaryChunks& chunks, BinaryNames& names, const EventBatchSink& sink);

}  // namespace ringside::log
