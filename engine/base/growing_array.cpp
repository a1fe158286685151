#include <ringside/detail/growing_array.hpp>

#include <cstdlib>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ringside::detail {
namespace {

#ifdef __linux__
// A block this large gets its own mapping, which grows without copying and leaves no holes in the heap.
constexpr std::size_t kMappedFromBytes = std::size_t{1} << 20;
// Faulting in small pages costs more than filling them. But a block can waste most of its last huge page, so only large
// blocks get huge pages.
constexpr std::size_t kHugePagesFromBytes = std::size_t{16} << 20;

void* grow_mapping(void* block, std::size_t old_bytes, std::size_t new_bytes) {
  const bool was_mapped = old_bytes >= kMappedFromBytes;
  void* const grown = was_mapped ? mremap(block, old_bytes, new_bytes, MREMAP_MAYMOVE)
                                 : mmap(nullptr, new_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  if (new_bytes >= kHugePagesFromBytes) madvise(grown, new_bytes, MADV_HUGEPAGE);
  if (was_mapped) return grown;
  if (block != nullptr) std::memcpy(grown, block, old_bytes);
  std::free(block);
  return grown;
}
#endif

}  // namespace

void* grow_block(void* block, [[maybe_unused]] std::size_t old_bytes, std::size_t new_bytes) {
#ifdef __linux__
  if (new_bytes >= kMappedFromBytes) return grow_mapping(block, old_bytes, new_bytes);
#endif
  void* const grown = std::realloc(block, new_bytes);
  if (grown == nullptr) throw std::bad_alloc();
  return grown;
}

void free_block(void* block, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef __linux__
  if (bytes >= kMappedFromBytes) {
    munmap(block, bytes);
    return;
  }
#endif
  std::free(block);
}

}  // namespace ringside::detail
