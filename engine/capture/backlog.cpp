#include <ringside/detail/backlog.hpp>

#include <new>

namespace ringside::detail {

Backlog::Backlog(std::uint64_t block_records, std::size_t blocks)
    : block_records_(block_records),
      records_(static_cast<LaneRecord*>(::operator new(blocks* block_records * sizeof(LaneRecord), std::nothrow))),
      blocks_(records_ != nullptr ? blocks : 0) {}

void Backlog::save_oldest(const Lane& lane, std::uint64_t position, std::uint64_t collected) noexcept {
  if (collected + lane.capacity >= position + 2 * block_records_ || position + block_records_ < lane.capacity) return;
  for (Block& block : blocks_) {
    State state = block.state.load(std::memory_order_relaxed);
    // Acquire: pairs with free_until(), so that the collector has finished with the block.
    if (state != State::free || !block.state.compare_exchange_strong(state, State::filling, std::memory_order_acquire,
                                                                     std::memory_order_relaxed))
      continue;
    block.lane = lane.slots;
    block.first = position + block_records_ - lane.capacity;
    const LaneSlot* slot = &lane.slots[block.first & (lane.capacity - 1)];
    for (LaneRecord& record : std::span(records_of(block), block_records_)) {
      record = {slot->ticks.load(std::memory_order_relaxed), slot->what.load(std::memory_order_relaxed),
                slot->who.load(std::memory_order_relaxed)};
      ++slot;
    }
    // Release: pairs with holds().
    return block.state.store(State::full, std::memory_order_release);
  }
}

// Acquire: pairs with save_oldest().
bool Backlog::holds(const Block& block, const Lane& lane) noexcept {
  return block.state.load(std::memory_order_acquire) == State::full && block.lane == lane.slots;
}

std::span<const LaneRecord> Backlog::find(const Lane& lane, std::uint64_t from) const noexcept {
  for (const Block& block : blocks_) {
    if (holds(block, lane) && from - block.first < block_records_)
      return std::span(records_of(block), block_records_).subspan(from - block.first);
  }
  return {};
}

void Backlog::free_until(const Lane& lane, std::uint64_t position) noexcept {
  for (Block& block : blocks_) {
    // Release: pairs with save_oldest().
    if (holds(block, lane) && block.first + block_records_ <= position)
      block.state.store(State::free, std::memory_order_release);
  }
}

}  // namespace ringside::detail
