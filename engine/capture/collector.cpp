#include "collector.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "shared_record.hpp"

namespace ringside::detail {

Collector::Collector(const CaptureBuffers& buffers, RecordSink& sink, std::size_t batch_size, Backlog* backlog)
    : buffers_(buffers), sink_(sink), backlog_(backlog), batch_(batch_size) {}

std::uint64_t Collector::collect() {
  // An unpublished position may belong to a preempted writer.
  // It counts as lost once half the ring has been claimed since.
  const std::uint64_t claims = buffers_.ring->counters().claims;
  const std::uint64_t in_ring = collect_ring(claims - std::min(claims, buffers_.ring->capacity() / 2));
  return std::max(in_ring, collect_lanes());
}

void Collector::finish() {
  collect_ring(std::numeric_limits<std::uint64_t>::max());
  collect_lanes();
  if (buffers_.ring->counters().claims != ring_position_) sink_.add_loss(0, 0);
  for (std::uint32_t number = 0; number < readers_.size(); ++number) {
    if (readers_[number].written() != readers_[number].position()) sink_.add_loss(number + 1, 0);
  }
}

std::uint64_t Collector::collect_ring(std::uint64_t given_up_before) {
  const std::uint64_t from = ring_position_;
  const std::uint64_t claims = buffers_.ring->counters().claims;
  if (claims == from) return 0;
  const auto give_up_until = [&](std::uint64_t position) {
    if (position > ring_position_) sink_.add_loss(0, position - std::exchange(ring_position_, position));
  };
  buffers_.ring->visit([&](const Sample& sample, std::uint64_t position) {
    if (position >= claims) return;
    give_up_until(std::min(position, given_up_before));
    if (position != ring_position_) return;
    const LaneRecord record = record_of(sample);
    sink_.add(0, {&record, 1});
    ++ring_position_;
  });
  give_up_until(std::min(claims, given_up_before));
  return ring_position_ - from;
}

std::uint64_t Collector::collect_lanes() {
  while (LaneCell* const cell = readers_.size() < buffers_.max_lanes() ? buffers_.lane(readers_.size()) : nullptr) {
    readers_.emplace_back(cell->lane());
  }
  std::uint64_t most = 0;
  for (std::uint32_t number = 0; number < readers_.size(); ++number) {
    LaneReader& reader = readers_[number];
    const std::uint64_t end = reader.written();
    most = std::max(most, end - reader.position());
    if (reader.position() == end) continue;
    LaneCell& cell = *buffers_.lane(number);
    while (reader.position() != end) {
      const std::uint64_t from = reader.position();
      const LaneReader::Batch batch = reader.read(end, batch_);
      if (backlog_ != nullptr) cell.collected.store(reader.position(), std::memory_order_relaxed);
      if (batch.lost != 0) recover(number, from, from + batch.lost);
      sink_.add(number + 1, batch.records);
    }
    if (backlog_ != nullptr) backlog_->free_until(cell.lane(), end);
  }
  return most;
}

void Collector::recover(std::uint32_t number, std::uint64_t from, std::uint64_t to) {
  if (backlog_ == nullptr) return sink_.add_loss(number + 1, to - from);
  const Lane lane = buffers_.lane(number)->lane();
  // The acquire load in written() makes visible each block that was saved before its records were overwritten.
  static_cast<void>(readers_[number].written());
  std::uint64_t lost = 0;
  for (std::uint64_t count = 0; from != to; from += count) {
    count = std::min(to - from, backlog_->block_records() - from % backlog_->block_records());
    const std::span<const LaneRecord> saved = backlog_->find(lane, from);
    if (saved.empty()) {
      lost += count;
      continue;
    }
    if (lost != 0) sink_.add_loss(number + 1, std::exchange(lost, 0));
    sink_.add(number + 1, saved.first(count));
    backlog_->free_until(lane, from + count);
  }
  if (lost != 0) sink_.add_loss(number + 1, lost);
}

}  // namespace ringside::detail
