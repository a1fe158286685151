#include "explore/run/memory/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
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
// An index one past the end of an array of large elements must land in the gap, and not in the next block.
constexpr std::size_t kWidestGap = 1024;

bool is_readable(Address address) {
  char byte = 0;
  const iovec into{&byte, 1};
  const iovec from{pointer_to(address), 1};
  return process_vm_readv(getpid(), &into, 1, &from, 1, 0) == 1;
}

// The kernel zeroes the pages of a large block when they are touched, which most never are.
void zero(Range range) {
  const Range pages{rounded_up(range.begin, kPage), range.end & ~(kPage - 1)};
  if (range.size() < 64 * kPage || madvise(pointer_to(pages.begin), pages.size(), MADV_DONTNEED) != 0) {
    std::memset(pointer_to(range.begin), 0, range.size());
    return;
  }
  std::memset(pointer_to(range.begin), 0, pages.begin - range.begin);
  std::memset(pointer_to(pages.end), 0, range.end - pages.end);
}

}  // namespace

void Heap::begin_search() {
  for (Arena& arena : arenas_) arena.kept_before_search = arena.kept;
}

void Heap::save_to(Saved& saved) const {
  saved.arenas.clear();
  saved.blocks.clear();
  saved.live_blocks = live_blocks_;
  for (std::uint32_t rest = arenas_in_use_; rest != 0; rest &= rest - 1) {
    const ThreadNumber thread = static_cast<ThreadNumber>(std::countr_zero(rest));
    const Arena& arena = arenas_[thread];
    saved.arenas.push_back({thread, arena.used, arena.blocks.size()});
    saved.blocks.insert(saved.blocks.end(), arena.blocks.begin(), arena.blocks.end());
  }
}

void Heap::restore(const Saved& saved) {
  live_blocks_ = saved.live_blocks;
  const Block* blocks = saved.blocks.data();
  for (const Saved::Arena& arena : saved.arenas) {
    arenas_in_use_ |= 1U << arena.thread;
    arenas_[arena.thread].used = arena.used;
    arenas_[arena.thread].blocks.assign(blocks, blocks + arena.block_count);
    blocks += arena.block_count;
  }
}

void* Heap::hand_out(Block& block, Address begin, const Request& request) {
  block = {{begin, begin + std::max<std::size_t>(request.size, 1)}, request.site, request.access};
  block.logged_as = request.logged_as;
  ++live_blocks_;
  *pointer_to<std::size_t>(begin - kHeader) = request.size;
  if (!request.is_zeroed) return std::memset(pointer_to(begin), kHeapFill, request.size);
  zero(block.range);
  return pointer_to(begin);
}

void* Heap::allocate(ThreadNumber thread, const Request& request) {
  Arena& arena = arenas_[thread];
  const Range space = heap_of(thread);
  if (std::max(request.size, request.alignment) > space.size()) return nullptr;
  const Address begin = rounded_up(top_of(thread) + kHeader, std::max(request.alignment, kHeader));
  const Address end = begin + size_class(request.size) + std::min(request.size, kWidestGap);
  if (end > space.end) return nullptr;
  arena.used = end - space.begin;
  arenas_in_use_ |= 1U << thread;
  return hand_out(arena.blocks.emplace_back(), begin, request);
}

void* Heap::reallocate(Address freed, const Request& request) { return hand_out(*block_near(freed), freed, request); }

std::size_t Heap::size_of(void* pointer) {
  return kBodySpace.contains(address_of(pointer)) ? *pointer_to<std::size_t>(address_of(pointer) - kHeader)
                                                  : malloc_usable_size(pointer);
}

void Heap::mark_freed(Range range, Access access) {
  if (!is_transient(range.begin)) {
    freed_outside_[range.end] = {.range = range, .is_live = false, .freed_by = access};
    return;
  }
  last_held_ = {};
  std::vector<Block>& blocks = arenas_[owner_of(range.begin)].blocks;
  const std::ptrdiff_t place = block_near(range.begin) - blocks.data();
  const Block whole = blocks[place];
  blocks[place] = {range, whole.site, whole.allocated_by, false, false, access};
  --live_blocks_;
  // munmap may take a part of a block, and what it leaves on either side lives on.
  for (const auto& [rest, offset] :
       {std::pair(Range{range.end, whole.range.end}, 1), {{whole.range.begin, range.begin}, 0}}) {
    if (rest.size() == 0) continue;
    blocks.insert(blocks.begin() + place + offset, whole)->range = rest;
    ++live_blocks_;
  }
}

Heap::Block* Heap::block_near(Address address) {
  if (!is_transient(address) || !heap_of(owner_of(address)).contains(address)) return nullptr;
  std::vector<Block>& blocks = arenas_[owner_of(address)].blocks;
  if (blocks.empty()) return nullptr;
  const auto next =
      std::ranges::partition_point(blocks, [&](const Block& block) { return block.range.end <= address; });
  if (next == blocks.end()) return &blocks.back();
  const bool is_nearer_previous = next != blocks.begin() && address < next->range.begin &&
                                  address - next[-1].range.end < next->range.begin - address;
  return is_nearer_previous ? &next[-1] : &*next;
}

bool Heap::find_holder(Range range) {
  const Block* const block = block_near(range.begin);
  if (block == nullptr || !block->is_live || !block->range.covers(range)) return false;
  last_held_ = block->range;
  last_allocator_ = block->allocated_by;
  return true;
}

const Access* Heap::find_outside_freer(Range range) const {
  const auto next = freed_outside_.upper_bound(range.begin);
  return next != freed_outside_.end() && next->second.range.overlaps(range) ? &next->second.freed_by : nullptr;
}

bool Heap::is_from_earlier_search(Address address) const {
  return kBodySpace.contains(address) &&
         address - heap_of(owner_of(address)).begin < arenas_[owner_of(address)].kept_before_search;
}

// Marks blocks as a conservative garbage collector does, from the outside memory that the execution touched.
void Heap::mark_reachable(std::span<const Address> used) {
  // Lock-free code may keep a tag in the top 16 bits of a pointer.
  constexpr Address kAddressBits = (Address{1} << 48) - 1;
  std::vector<Range> to_scan;
  for (const Address granule : used) {
    if (is_transient(granule) || (granule & kModelWord) != 0 || granule < kPage) continue;
    if (!may_have_bad_pages_ || is_readable(granule)) to_scan.push_back({granule, granule + Shadow::kGranule});
  }
  while (!to_scan.empty()) {
    const Range range = to_scan.back();
    to_scan.pop_back();
    for (const Address word : std::span(pointer_to<const Address>(range.begin), range.size() / sizeof(Address))) {
      Block* const block = block_near(word & kAddressBits);
      const bool is_pointed_to = block != nullptr && block->is_live && block->range.contains(word & kAddressBits);
      if (is_pointed_to && !std::exchange(block->is_reached, true)) to_scan.push_back(block->range);
    }
  }
}

const Heap::Block* Heap::find_leak(std::span<const Address> used) {
  if (live_blocks_ == 0) return nullptr;
  mark_reachable(used);
  const Block* leak = nullptr;
  for (std::uint32_t rest = arenas_in_use_; rest != 0; rest &= rest - 1) {
    for (Block& block : arenas_[std::countr_zero(rest)].blocks) {
      if (!std::exchange(block.is_reached, false) && block.is_live && leak == nullptr) leak = &block;
    }
  }
  return leak;
}

void Heap::reset(std::span<const Address> used) {
  const bool may_keep_blocks = std::exchange(live_blocks_, 0) != 0;
  if (may_keep_blocks) mark_reachable(used);
  for (; arenas_in_use_ != 0; arenas_in_use_ &= arenas_in_use_ - 1) {
    const ThreadNumber thread = static_cast<ThreadNumber>(std::countr_zero(arenas_in_use_));
    Arena& arena = arenas_[thread];
    for (const Block& block : may_keep_blocks ? std::span(arena.blocks) : std::span<Block>()) {
      if (!block.is_reached) continue;
      // Whole cache lines, so that later blocks keep their alignment.
      arena.kept = rounded_up(block.range.end, 64) - heap_of(thread).begin;
      ++times_kept_;
    }
    arena.used = arena.kept;
    arena.blocks.clear();
  }
  for (void* const pointer : later_frees_) std::free(pointer);
  for (const Range range : later_unmaps_) munmap(pointer_to(range.begin), range.size());
  later_frees_.clear();
  later_unmaps_.clear();
  freed_outside_.clear();
  last_held_ = {};
  may_have_bad_pages_ = false;
}

}  // namespace ringside::explorer
