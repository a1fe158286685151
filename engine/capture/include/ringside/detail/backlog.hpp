// Where a streaming capture keeps the records that a lane would overwrite before the collector has read them.
//
// A lane is divided into *blocks*. Whenever its writer begins one, it looks whether the collector has passed the oldest
// block that is still whole. If not, it copies that block here. So the copy is complete before the lane counts any of
// its records as lost, and the collector looks for it only then. When there is no room, they are lost as they would
// have been.
//
// The memory is reserved once and never written ahead, so only the blocks that were needed take any. A writer allocates
// nothing and never waits.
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
  /// A lane must have at least two blocks. Both lengths are powers of two.
  Backlog(std::uint64_t block_records, std::size_t blocks);

  [[nodiscard]] std::uint64_t block_records() const noexcept { return block_records_; }

  /// For the lane's writer, at the first position of a block. `collected` may be out of date.
  void save_oldest(const Lane& lane, std::uint64_t position, std::uint64_t collected) noexcept;

  /// For the collector, after a LaneReader::written() that follows the loss. Returns the saved records from `from` on,
  /// to the end of their block; or none.
  [[nodiscard]] std::span<const LaneRecord> find(const Lane& lane, std::uint64_t from) const noexcept;
  /// For the collector. Frees the lane's blocks that end by `position`.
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
  std::vector<Block> blocks_;  ///< None if the memory was refused.
};

}  // namespace ringside::detail
