// Where a streaming capture keeps the records that a lane would overwrite before the collector has read them.
//
// A lane is divided into *blocks*. Each time its writer starts a block, it checks whether the collector has read the
// oldest block that is still intact, and if not, copies that block here. So the copy is complete before the lane counts
// any of its records as lost, and only then does the collector look for it. When the backlog is full, the records are
// lost, as they would be without it.
//
// The memory is reserved once and not touched in advance, so only blocks that are used take physical memory. A writer
// allocates nothing and never waits.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <ringside/detail/lane.hpp>

namespace ringside::detail {

class Backlog {
 public:
  /// `block_records` and the lanes' capacity are powers of two, and a lane must hold at least two blocks.
  Backlog(std::uint64_t block_records, std::size_t blocks);

  [[nodiscard]] std::uint64_t block_records() const noexcept { return block_records_; }

  /// Called by the lane's writer as it starts a block. `collected` is how far the collector has read, and may be stale.
  void save_oldest(const Lane& lane, std::uint64_t position, std::uint64_t collected) noexcept;

  /// Called by the collector, which must call LaneReader::written() again after it sees the loss. Returns the saved
  /// records from position `from` to the end of their block, or an empty span.
  [[nodiscard]] std::span<const LaneRecord> find(const Lane& lane, std::uint64_t from) const noexcept;
  /// Called by the collector. Frees the lane's saved blocks that end at or before `position`.
  void free_until(const Lane& lane, std::uint64_t position) noexcept;

 private:
  enum class State : std::uint8_t { free, filling, full };
  struct Block {
    std::atomic<State> state{State::free};
    const LaneSlot* lane = nullptr;
    std::uint64_t first = 0;
  };
  struct Deallocate {
    void operator()(LaneRecord* records) const noexcept { ::operator delete(records); }
  };

  [[nodiscard]] static bool holds(const Block& block, const Lane& lane) noexcept;
  [[nodiscard]] LaneRecord* records_of(const Block& block) const noexcept {
    return records_.get() + static_cast<std::uint64_t>(&block - blocks_.data()) * block_records_;
  }

  std::uint64_t block_records_;
  std::unique_ptr<LaneRecord, Deallocate> records_;
  std::vector<Block> blocks_;  ///< Empty if the allocation failed.
};

}  // namespace ringside::detail
