#include "explore/hooks/mapping.hpp"

#include <sys/mman.h>

#include "explore/hooks/hook.hpp"

namespace ringside::explorer {

// Plain anonymous memory comes from the body's heap, so that it has the same address in every execution.
void* map_pages(Thread& thread, const MapRequest& request, Address caller) {
  constexpr std::size_t kLargestOnHeap = 64 * kMebibyte;
  if ((request.flags & MAP_FIXED) != 0) refuse(thread, "mmap at a fixed address");
  const bool is_plain = (request.flags & MAP_ANONYMOUS) != 0 && request.protection == (PROT_READ | PROT_WRITE);
  if (is_plain && request.size != 0 && request.size <= kLargestOnHeap && is_instrumented_call(thread, caller))
    return Runtime::current().allocate(thread, {rounded_up(request.size, kPage), kPage, true}, caller);
  const InsideExplorer inside;
  void* const pages =
      mmap(request.wanted, request.size, request.protection, request.flags, request.file, request.offset);
  Runtime::current().memory().outside().note_library_block(pages);
  return pages;
}

// The pages stay until the execution ends, so that a later access is reported and does not fault.
int unmap_pages(Thread& thread, void* address, std::size_t size, Address caller) {
  Runtime& runtime = Runtime::current();
  if (size == 0 || address_of(address) % kPage != 0) return errno = EINVAL, -1;
  if (runtime.loops().is_probing()) return 0;
  const Range pages = range_of(address, rounded_up(size, kPage));
  runtime.free(thread, pages, is_instrumented_call(thread, caller));
  const InsideExplorer inside;
  if (runtime.memory().outside().release(pages)) runtime.memory().heap().unmap_later(pages);
  return 0;
}

}  // namespace ringside::explorer

using namespace ringside::explorer;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

RINGSIDE_HOOK(void*, mmap, (void* wanted, std::size_t size, int protection, int flags, int file, off_t offset) noexcept,
              (wanted, size, protection, flags, file, offset),
              map_pages(thread, {wanted, size, protection, flags, file, offset}, caller))

[[gnu::alias("mmap")]] void* mmap64(void*, std::size_t, int, int, int, off_t) noexcept;

int munmap(void* address, std::size_t size) noexcept {
  if (Thread* const thread = body_thread()) return unmap_pages(*thread, address, size, RINGSIDE_CALLER());
  return kBodySpace.contains(address_of(address)) ? 0 : RINGSIDE_REAL(munmap)(address, size);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
