// Instrumented code allocates from the body's heap. A library's own allocations stay with the C library, since it may
// keep them in places that we cannot see.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "explore/hooks/hook.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* pointer, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* pointer);
void* __real_memmove(void* to, const void* from, std::size_t size);
void* __real_memset(void* to, int byte, std::size_t size);
}

using namespace ringside::explorer;

namespace {

constexpr std::size_t kUsualAlignment = alignof(std::max_align_t);

void* allocate(std::size_t size, std::size_t alignment, Address caller) {
  Thread* const thread = current_thread;
  if (thread != nullptr && is_instrumented_call(*thread, caller))
    return Execution::current().allocate(*thread, size, alignment);
  return alignment <= kUsualAlignment ? __libc_malloc(size) : __libc_memalign(alignment, size);
}

void* allocate_or_throw(std::size_t size, std::size_t alignment, Address caller) {
  if (void* const block = allocate(size, alignment, caller)) return block;
  throw std::bad_alloc();
}

void release(void* pointer, Address caller) {
  if (pointer == nullptr) return;
  if (Thread* const thread = current_thread)
    return Execution::current().release(*thread, pointer, is_instrumented_call(*thread, caller));
  if (!kBodySpace.contains(address_of(pointer))) __libc_free(pointer);
}

}  // namespace

extern "C" {

void* malloc(std::size_t size) noexcept { return allocate(size, kUsualAlignment, RINGSIDE_CALLER()); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate(size, alignment, RINGSIDE_CALLER());
}
void free(void* pointer) noexcept { release(pointer, RINGSIDE_CALLER()); }

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  *result = allocate(size, alignment, RINGSIDE_CALLER());
  return *result == nullptr ? ENOMEM : 0;
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  std::size_t bytes = 0;
  if (current_thread == nullptr || __builtin_mul_overflow(count, size, &bytes)) return __libc_calloc(count, size);
  void* const block = allocate(bytes, kUsualAlignment, RINGSIDE_CALLER());
  return block == nullptr ? nullptr : __real_memset(block, 0, bytes);
}

void* realloc(void* pointer, std::size_t size) noexcept {
  if (current_thread == nullptr && !kBodySpace.contains(address_of(pointer))) return __libc_realloc(pointer, size);
  void* const block = allocate(size, kUsualAlignment, RINGSIDE_CALLER());
  if (block == nullptr || pointer == nullptr) return block;
  __real_memmove(block, pointer, size < Heap::size_of(pointer) ? size : Heap::size_of(pointer));
  release(pointer, RINGSIDE_CALLER());
  return block;
}

int munmap(void* address, std::size_t size) noexcept {
  if (current_thread != nullptr) Execution::current().memory().heap().distrust_pages();
  return RINGSIDE_REAL(munmap)(address, size);
}
}

// Weak, so that a program's own operators win; they then reach the hooks above.
#define RINGSIDE_OPERATORS(new_name, delete_name)                                                                   \
  [[gnu::weak]] void* new_name(std::size_t size) {                                                                  \
    return allocate_or_throw(size, kUsualAlignment, RINGSIDE_CALLER());                                             \
  }                                                                                                                 \
  [[gnu::weak]] void* new_name(std::size_t size, const std::nothrow_t&) noexcept {                                  \
    return allocate(size, kUsualAlignment, RINGSIDE_CALLER());                                                      \
  }                                                                                                                 \
  [[gnu::weak]] void* new_name(std::size_t size, std::align_val_t alignment) {                                      \
    return allocate_or_throw(size, static_cast<std::size_t>(alignment), RINGSIDE_CALLER());                         \
  }                                                                                                                 \
  [[gnu::weak]] void* new_name(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {      \
    return allocate(size, static_cast<std::size_t>(alignment), RINGSIDE_CALLER());                                  \
  }                                                                                                                 \
  [[gnu::weak]] void delete_name(void* pointer) noexcept { release(pointer, RINGSIDE_CALLER()); }                   \
  [[gnu::weak]] void delete_name(void* pointer, std::size_t) noexcept { release(pointer, RINGSIDE_CALLER()); }      \
  [[gnu::weak]] void delete_name(void* pointer, std::align_val_t) noexcept { release(pointer, RINGSIDE_CALLER()); } \
  [[gnu::weak]] void delete_name(void* pointer, std::size_t, std::align_val_t) noexcept {                           \
    release(pointer, RINGSIDE_CALLER());                                                                            \
  }

RINGSIDE_OPERATORS(operator new, operator delete)
RINGSIDE_OPERATORS(operator new[], operator delete[])
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
