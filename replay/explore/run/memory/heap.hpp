// The body's heap. Each thread allocates upwards in its own range, with a gap after each block, and reuses nothing by
// itself: addresses do not depend on how threads interleave, and freed memory stays recognisable.
//
// Between executions the heap starts again, which also takes back what an unfinished execution left. A block that the
// program outside the body can still reach, such as a node of a set of outcomes, is kept.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "explore/run/address_space.hpp"
#include "explore/run/call_sites.hpp"
#include "explore/run/memory/allocation_log.hpp"
#include "explore/run/memory/shadow.hpp"

namespace ringside::explorer {

/// New blocks are filled, so that reading uninitialised memory gives the same value every time, and no usable pointer.
inline constexpr std::uint8_t kHeapFill = 0xCD;

class Heap {
 public:
  struct Request {
    std::size_t size = 0;
    std::size_t alignment = 0;
    bool is_zeroed = false;
    const CallSite* site = nullptr;
    Access access{};
    std::optional<AllocationLog::BlockId> logged_as{};
  };

  struct Block {
    Range range;
    const CallSite* site = nullptr;
    Access allocated_by{};
    bool is_live = true;
    bool is_reached = false;
    Access freed_by{};
    std::optional<AllocationLog::BlockId> logged_as{};
  };

  /// The heap's bookkeeping, for a snapshot. The blocks' contents are saved separately.
  struct Saved {
    struct Arena {
      ThreadNumber thread;
      Address used;
      std::size_t block_count;
    };

    std::vector<Arena> arenas;
    std::vector<Block> blocks;
    std::size_t live_blocks = 0;
  };

  void begin_search();
  void save_to(Saved& saved) const;
  /// Call it after reset().
  void restore(const Saved& saved);
  /// What the thread has allocated in this execution, with the gaps and the freed blocks.
  [[nodiscard]] Range used_by(ThreadNumber thread) const { return {kept_by(thread).end, top_of(thread)}; }
  [[nodiscard]] bool has_freed_outside() const { return !freed_outside_.empty(); }
  /// How many blocks reset() has kept. Each one shifts the addresses that later executions get.
  [[nodiscard]] std::uint64_t times_kept() const { return times_kept_; }

  /// Null when the thread's range is full.
  void* allocate(ThreadNumber thread, const Request& request);
  /// Gives out a freed block again. The request must be of the size_class() that it had.
  void* reallocate(Address freed, const Request& request);
  /// Sizes for which glibc's malloc gives the same blocks have the same class, which is the largest of them.
  static constexpr std::size_t size_class(std::size_t size) { return size <= 24 ? 24 : rounded_up(size + 8, 16) - 8; }
  [[nodiscard]] static std::size_t size_of(void* pointer);

  /// Marks the range as freed. It lies in one live block, or is memory from outside this execution.
  void mark_freed(Range range, Access access);
  /// These hand memory from outside back to the C library or the kernel, at reset().
  void free_later(void* pointer) { later_frees_.push_back(pointer); }
  void unmap_later(Range range) { later_unmaps_.push_back(range); }

  /// The allocation of the live block that contains the whole range. Null unless this execution allocated such a block.
  [[nodiscard]] const Access* allocator_of(Range range) {
    return last_held_.covers(range) || find_holder(range) ? &last_allocator_ : nullptr;
  }
  /// The block of this execution at the address, or else the nearest in its thread's range, or null.
  [[nodiscard]] Block* block_near(Address address);
  /// The free that overlaps the range, for memory that this execution did not allocate; or null.
  [[nodiscard]] const Access* freer_of_outside(Range range) const {
    return freed_outside_.empty() ? nullptr : find_outside_freer(range);
  }
  /// Whether the address is on a stack, in a thread's storage or in a block of this execution.
  [[nodiscard]] bool is_transient(Address address) const {
    return kBodySpace.contains(address) && !kept_by(owner_of(address)).contains(address);
  }
  /// Whether the address is in a block that was kept from an earlier search.
  [[nodiscard]] bool is_from_earlier_search(Address address) const;
  /// Where the thread's next block goes.
  [[nodiscard]] Address top_of(ThreadNumber thread) const { return heap_of(thread).begin + arenas_[thread].used; }

  /// Says that some memory which the execution used may not be readable, since it crashed.
  void distrust_pages() { may_have_bad_pages_ = true; }
  /// These two look for pointers in `used`, the granules that the execution touched. A leak is a live block that
  /// cannot be reached from outside the body.
  [[nodiscard]] const Block* find_leak(std::span<const Address> used);
  /// Frees every block that cannot be reached from outside the body.
  void reset(std::span<const Address> used);

 private:
  struct Arena {
    Address kept = 0;  ///< Bytes at the start that hold blocks kept from earlier executions.
    Address kept_before_search = 0;
    Address used = 0;
    std::vector<Block> blocks;
  };

  [[nodiscard]] Range kept_by(ThreadNumber thread) const {
    return {heap_of(thread).begin, heap_of(thread).begin + arenas_[thread].kept};
  }
  void* hand_out(Block& block, Address begin, const Request& request);
  bool find_holder(Range range);
  [[nodiscard]] const Access* find_outside_freer(Range range) const;
  void mark_reachable(std::span<const Address> used);

  std::array<Arena, kMaxThreads> arenas_;
  std::uint32_t arenas_in_use_ = 0;
  std::size_t live_blocks_ = 0;
  std::uint64_t times_kept_ = 0;
  Range last_held_;
  Access last_allocator_;
  std::map<Address, Block> freed_outside_;  ///< By the end of its range.
  std::vector<void*> later_frees_;
  std::vector<Range> later_unmaps_;
  bool may_have_bad_pages_ = false;
};

}  // namespace ringside::explorer
