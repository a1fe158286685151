#include "explore/run/heap.hpp"

#include <malloc.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace ringside::explorer {
namespace {

constexpr Address kHeader = 16;
constexpr Address kPage = 4096;
// New blocks are filled, so that reading uninitialised memory gives the same value every time, and no usable pointer.
constexpr int kFillByte = 0xCD;

constexpr Address rounded_up(Address address, Address alignment) {
  return (address + alignment - 1) & ~(alignment - 1);
}

bool is_readable(Address page) {
  char byte = 0;
  const iovec into{&byte, 1};
  const iovec from{pointer_to(page), 1};
  return process_vm_readv(getpid(), &into, 1, &from, 1, 0) == 1;
}

}  // namespace

void* Heap::allocate(ThreadNumber thread, std::size_t size, std::size_t alignment, TraceId trace) {
  Arena& arena = arenas_[thread];
  const Range space = heap_of(thread);
  if (std::max(size, alignment) > space.size()) return nullptr;
  const Address begin = rounded_up(space.begin + arena.used + kHeader, std::max(alignment, kHeader));
  if (begin + size > space.end) return nullptr;
  arena.used = begin + size - space.begin;
  arena.blocks.push_back({{begin, begin + std::max<std::size_t>(size, 1)}, trace});
  arenas_in_use_ |= 1U << thread;
  ++live_blocks_;
  *pointer_to<std::size_t>(begin - kHeader) = size;
  return std::memset(pointer_to(begin), kFillByte, size);
}

void Heap::release(void* pointer) {
  if (!kBodySpace.contains(address_of(pointer))) {
    outside_releases_.push_back(pointer);
  } else if (Block* const block = block_at(address_of(pointer))) {
    block->is_live = false;
    --live_blocks_;
  }
}

bool Heap::can_release(Address address) {
  if (!is_transient(address)) return true;
  const Block* const block = block_at(address);
  return block != nullptr && block->range.begin == address;
}

std::size_t Heap::size_of(void* pointer) {
  return kBodySpace.contains(address_of(pointer)) ? *pointer_to<std::size_t>(address_of(pointer) - kHeader)
                                                  : malloc_usable_size(pointer);
}

Heap::Block* Heap::block_at(Address address) {
  if (!kBodySpace.contains(address)) return nullptr;
  std::vector<Block>& blocks = arenas_[owner_of(address)].blocks;
  const auto found =
      std::ranges::partition_point(blocks, [&](const Block& block) { return block.range.end <= address; });
  return found != blocks.end() && found->range.contains(address) ? &*found : nullptr;
}

bool Heap::is_transient(Address address) const {
  if (!kBodySpace.contains(address)) return false;
  const Address heap = heap_of(owner_of(address)).begin;
  return address < heap || address >= heap + arenas_[owner_of(address)].kept;
}

// Marks blocks as a conservative garbage collector does. The roots include the bytes near each touched granule, because
// code that is not instrumented, such as std::map's rebalancing, stores pointers beside fields that we do see touched.
void Heap::keep_reachable(std::span<const Address> used) {
  constexpr Address kNearby = 32;
  std::vector<Range> to_scan;
  for (const Address granule : used) {
    if (is_transient(granule) || (granule & kModelWord) != 0 || granule < kPage) continue;
    const Address page = granule & ~(kPage - 1);
    if (may_have_bad_pages_ && !is_readable(page)) continue;
    to_scan.push_back({std::max(granule - kNearby, page), std::min(granule + sizeof(Address) + kNearby, page + kPage)});
  }
  while (!to_scan.empty()) {
    const Range range = to_scan.back();
    to_scan.pop_back();
    for (const Address word : std::span(pointer_to<const Address>(range.begin), range.size() / sizeof(Address))) {
      Block* const block = block_at(word);
      if (block == nullptr || !std::exchange(block->is_live, false)) continue;
      Arena& arena = arenas_[owner_of(word)];
      // Whole cache lines, so that later blocks keep their alignment.
      arena.kept = std::max(arena.kept, rounded_up(block->range.end, 64) - heap_of(owner_of(word)).begin);
      to_scan.push_back(block->range);
    }
  }
}

void Heap::reset(std::span<const Address> used) {
  if (std::exchange(live_blocks_, 0) != 0) keep_reachable(used);
  for (; arenas_in_use_ != 0; arenas_in_use_ &= arenas_in_use_ - 1) {
    Arena& arena = arenas_[std::countr_zero(arenas_in_use_)];
    arena.used = arena.kept;
    arena.blocks.clear();
  }
  for (void* const pointer : outside_releases_) std::free(pointer);
  outside_releases_.clear();
  may_have_bad_pages_ = false;
}

}  // namespace ringside::explorer
