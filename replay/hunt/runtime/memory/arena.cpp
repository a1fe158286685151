#include "hunt/runtime/memory/arena.hpp"

#include <sys/mman.h>

#include <array>
#include <bit>
#include <span>
#include <utility>

#include "hunt/runtime/scheduler/scheduler.hpp"
#include "interpose/kernel.hpp"

namespace ringside::hunt::arena {
namespace {

struct FreeBlock {
  FreeBlock* next;
};

/// Indexed by size class: the base-2 logarithm of the block's size.
constinit std::array<FreeBlock*, 24> free_lists{};
constinit std::span<std::byte> unused;

std::size_t size_class(std::size_t bytes) noexcept { return std::bit_width(std::max<std::size_t>(bytes, 16) - 1); }

void* map_near(std::uintptr_t hint, std::size_t bytes) noexcept {
  const long address = interpose::system_call(SYS_mmap, hint, bytes, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address < 0) scheduler->host.give_up("needs more address space for the race detector than the system gives");
  interpose::system_call(SYS_madvise, address, bytes, MADV_NOHUGEPAGE);
  return pointer_to(static_cast<std::uintptr_t>(address));
}

}  // namespace

void* reserve(std::size_t bytes) noexcept { return map_near(0, bytes); }

void* reserve_aside(std::size_t bytes) noexcept {
  constexpr std::uintptr_t kRoomForEach = 32 << 20;
  static constinit std::uintptr_t next = 0x2000'0000'0000;
  return map_near(next += kRoomForEach, bytes);
}

void* allocate(std::size_t bytes) noexcept {
  constexpr std::size_t kChunkBytes = 16 << 20;
  FreeBlock*& list = free_lists[size_class(bytes)];
  if (list != nullptr) return std::exchange(list, list->next);
  const std::size_t rounded = std::size_t{1} << size_class(bytes);
  if (unused.size() < rounded) unused = {static_cast<std::byte*>(reserve(kChunkBytes)), kChunkBytes};
  return std::exchange(unused, unused.subspan(rounded)).data();
}

void free(void* block, std::size_t bytes) noexcept {
  FreeBlock*& list = free_lists[size_class(bytes)];
  list = new (block) FreeBlock{list};
}

}  // namespace ringside::hunt::arena
