// The allocations and frees of an execution. From them, search/rehearsals.hpp plans a *rehearsal*: a second run of
// the same steps, in which some allocations get a freed block, their *donor*.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

class AllocationLog {
 public:
  /// A thread, and how many allocations it had made before.
  struct BlockId {
    ThreadNumber thread = 0;
    std::uint32_t number = 0;
  };
  struct Block {
    Address address = 0;
    std::size_t size_class = 0;
    std::size_t alignment = 0;
    bool is_freed = false;
    bool is_hidden = false;  ///< It holds a std::thread's callable, so the body never has its address.
  };
  /// An allocation or a free.
  struct Entry {
    BlockId block;
    EventId after = kNone;  ///< The event that let its thread run up to it.
    bool is_free = false;
  };
  /// For each thread, the donor of each of its allocations.
  using Donors = std::array<std::vector<std::optional<BlockId>>, kMaxThreads>;

  void begin_execution() {
    for (; threads_ != 0; threads_ &= threads_ - 1) {
      blocks_[__builtin_ctz(threads_)].clear();
      entries_[__builtin_ctz(threads_)].clear();
    }
    has_frees_ = false;
  }

  /// As assignment would, but it skips the threads that have not used the heap.
  void copy_from(const AllocationLog& other) {
    for (std::uint32_t rest = threads_ | other.threads_; rest != 0; rest &= rest - 1) {
      const int thread = __builtin_ctz(rest);
      blocks_[thread] = other.blocks_[thread];
      entries_[thread] = other.entries_[thread];
    }
    threads_ = other.threads_;
    has_frees_ = other.has_frees_;
  }

  void note_allocation(ThreadNumber thread, EventId after, const Block& block) {
    threads_ |= 1U << thread;
    entries_[thread].push_back({{thread, static_cast<std::uint32_t>(blocks_[thread].size())}, after});
    blocks_[thread].push_back(block);
  }

  /// Returns the block, or null for one that is not in the log.
  const Block* note_free(ThreadNumber thread, EventId after, std::optional<BlockId> freed) {
    if (!freed) return nullptr;
    Block& block = (*this)[*freed];
    block.is_freed = true;
    if (block.is_hidden) return &block;
    threads_ |= 1U << thread;
    has_frees_ = true;
    entries_[thread].push_back({*freed, after, true});
    return &block;
  }

  [[nodiscard]] BlockId next_block_of(ThreadNumber thread) const {
    return {thread, static_cast<std::uint32_t>(blocks_[thread].size())};
  }
  [[nodiscard]] bool has_frees() const { return has_frees_; }
  [[nodiscard]] std::span<const Entry> entries_of(ThreadNumber thread) const { return entries_[thread]; }
  [[nodiscard]] Block& operator[](BlockId block) { return blocks_[block.thread][block.number]; }
  [[nodiscard]] const Block& operator[](BlockId block) const { return blocks_[block.thread][block.number]; }

  /// Null ends the rehearsal.
  void rehearse(const Donors* donors) { donors_ = donors; }

  /// Of the thread's next allocation, in a rehearsal.
  [[nodiscard]] std::optional<BlockId> donor_for(ThreadNumber thread) const {
    const std::size_t number = blocks_[thread].size();
    return donors_ != nullptr && number < (*donors_)[thread].size() ? (*donors_)[thread][number] : std::nullopt;
  }

  [[nodiscard]] bool is_freed(BlockId block) const {
    return block.number < blocks_[block.thread].size() && (*this)[block].is_freed;
  }

 private:
  std::array<std::vector<Block>, kMaxThreads> blocks_;
  std::array<std::vector<Entry>, kMaxThreads> entries_;
  std::uint32_t threads_ = 0;
  bool has_frees_ = false;
  const Donors* donors_ = nullptr;
};

}  // namespace ringside::explorer
