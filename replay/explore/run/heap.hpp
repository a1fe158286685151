// The body's heap. Each thread allocates upwards in its own range, and nothing is reused within an execution: addresses
// do not depend on how threads interleave, and freed memory stays recognisable.
//
// Between executions the heap starts again, which also takes back what an unfinished execution left. A block that the
// program outside the body can still reach, such as a node of a set of outcomes, is kept.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

class Heap {
 public:
  struct Block {
    Range range;
    TraceId trace = 0;
    bool is_live = true;
  };

  /// Null when the thread's range is full.
  void* allocate(ThreadNumber thread, std::size_t size, std::size_t alignment, TraceId trace);
  /// Takes a block of this heap or of the C library's. The latter is really freed only at reset().
  void release(void* pointer);
  /// False for an address on a stack, or in this execution's heap but not at the start of a block.
  [[nodiscard]] bool can_release(Address address);
  [[nodiscard]] static std::size_t size_of(void* pointer);
  /// The block of this execution that holds the address, or null.
  [[nodiscard]] Block* block_at(Address address);
  /// Whether the address is on a stack, in a thread's storage or in a block of this execution.
  [[nodiscard]] bool is_transient(Address address) const;

  /// Says that some memory which the execution used may not be readable: it crashed, or unmapped it.
  void distrust_pages() { may_have_bad_pages_ = true; }
  /// Frees every block that cannot be reached from outside the body. It looks for pointers around `used`, the granules
  /// that the execution touched.
  void reset(std::span<const Address> used);

 private:
  struct Arena {
    Address kept = 0;  ///< Bytes at the start that hold blocks kept from earlier executions.
    Address used = 0;
    std::vector<Block> blocks;
  };

  void keep_reachable(std::span<const Address> used);

  std::array<Arena, kMaxThreads> arenas_;
  std::uint32_t arenas_in_use_ = 0;
  std::size_t live_blocks_ = 0;
  std::vector<void*> outside_releases_;
  bool may_have_bad_pages_ = false;
};

}  // namespace ringside::explorer
