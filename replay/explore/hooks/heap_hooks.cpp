// Instrumented code allocates from the body's heap. A library's own allocations stay with the C library, since it may
// keep them in places that we cannot see.
#include "explore/hooks/heap_hooks.hpp"

#include <malloc.h>

#include <array>
#include <cstdlib>
#include <new>

#include "explore/hooks/block_reuse.hpp"
#include "explore/hooks/hook.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* pointer, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* pointer);
}

using namespace ringside::explorer;

namespace {

constexpr std::size_t kUsualAlignment = alignof(std::max_align_t);

void* allocate(std::size_t size, std::size_t alignment, Address caller, bool is_zeroed = false) {
  Thread* const thread = body_thread();
  if (thread != nullptr && is_instrumented_call(*thread, caller))
    return allocate_block(*thread, {size, alignment < kUsualAlignment ? kUsualAlignment : alignment, is_zeroed},
                          caller);
  void* const block = is_zeroed                      ? __libc_calloc(1, size)
                      : alignment <= kUsualAlignment ? __libc_malloc(size)
                                                     : __libc_memalign(alignment, size);
  if (thread != nullptr) {
    const InsideExplorer inside;
    Runtime::current().memory().outside().note_library_block(block);
  }
  return block;
}

void* allocate_or_throw(std::size_t size, std::size_t alignment, Address caller) {
  if (void* const block = allocate(size, alignment, caller)) return block;
  throw std::bad_alloc();
}

Heap::Block block_at(Thread& thread, void* pointer) {
  Heap& heap = Runtime::current().memory().heap();
  const Address address = address_of(pointer);
  if (!heap.is_transient(address) && !check_layout.has_global(address))
    return {range_of(pointer, Heap::size_of(pointer))};
  const Heap::Block* const block = heap.block_near(address);
  if (block == nullptr || block->range.begin != address)
    Runtime::current().fail_here(thread, Verdict::invalid_access, "no allocation returned this pointer", "frees",
                                 address);
  return *block;
}

void release_in_body(Thread& thread, void* pointer, Address caller) {
  Runtime& runtime = Runtime::current();
  // What a probe does is undone, which a free cannot be.
  if (runtime.loops().is_probing()) return;
  const bool is_checked = is_instrumented_call(thread, caller);
  const InsideExplorer inside;
  const Heap::Block block = block_at(thread, pointer);
  runtime.free(thread, block.range, is_checked);
  Memory& memory = runtime.memory();
  if (memory.heap().is_transient(block.range.begin)) return offer_block(thread, block, caller);
  if (memory.outside().release(block.range)) memory.heap().free_later(pointer);
}

void release(void* pointer, Address caller) {
  if (pointer == nullptr) return;
  if (Thread* const thread = body_thread()) return release_in_body(*thread, pointer, caller);
  if (!kBodySpace.contains(address_of(pointer))) __libc_free(pointer);
}

// The library's own functions, in the order of allocator_stand_in()'s table.
constinit Address library_functions[4]{};

template <std::size_t kFunction, std::size_t kAlignment>
void* allocate_for_library(std::size_t size) {
  Thread* const thread = body_thread();
  if (thread != nullptr && is_instrumented_call(*thread, RINGSIDE_CALLER()))
    return allocate(size, kAlignment, RINGSIDE_CALLER());
  return reinterpret_cast<void* (*)(std::size_t)>(pointer_to(library_functions[kFunction]))(size);
}

template <std::size_t kFunction>
void free_for_library(void* pointer) {
  if (kBodySpace.contains(address_of(pointer))) return release(pointer, RINGSIDE_CALLER());
  reinterpret_cast<void (*)(void*)>(pointer_to(library_functions[kFunction]))(pointer);
}

}  // namespace

Address ringside::explorer::allocator_stand_in(std::string_view symbol, Address real) {
  constexpr std::size_t kCacheLine = 128;
  const std::array<std::pair<std::string_view, Address>, 4> stand_ins{
      {{"_ZN3tbb6detail2r122cache_aligned_allocateEm", reinterpret_cast<Address>(allocate_for_library<0, kCacheLine>)},
       {"_ZN3tbb6detail2r124cache_aligned_deallocateEPv", reinterpret_cast<Address>(free_for_library<1>)},
       {"_ZN3tbb6detail2r115allocate_memoryEm", reinterpret_cast<Address>(allocate_for_library<2, kUsualAlignment>)},
       {"_ZN3tbb6detail2r117deallocate_memoryEPv", reinterpret_cast<Address>(free_for_library<3>)}}};
  for (std::size_t function = 0; function < stand_ins.size(); ++function) {
    if (stand_ins[function].first != symbol) continue;
    library_functions[function] = real;
    return stand_ins[function].second;
  }
  return 0;
}

extern "C" {

void* malloc(std::size_t size) noexcept { return allocate(size, kUsualAlignment, RINGSIDE_CALLER()); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate(size, alignment, RINGSIDE_CALLER());
}
void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate(size, alignment, RINGSIDE_CALLER());
}
void free(void* pointer) noexcept { release(pointer, RINGSIDE_CALLER()); }

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  void* const block = allocate(size, alignment, RINGSIDE_CALLER());
  if (block == nullptr) return ENOMEM;
  if (Thread* const thread = current_thread)
    library_access(*thread, static_cast<void*>(result), sizeof *result, Touch::write);
  *result = block;
  return 0;
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return __libc_calloc(count, size);
  return allocate(bytes, kUsualAlignment, RINGSIDE_CALLER(), true);
}

std::size_t malloc_usable_size(void* pointer) noexcept {
  return kBodySpace.contains(address_of(pointer)) ? Heap::size_of(pointer) : RINGSIDE_REAL(malloc_usable_size)(pointer);
}

void* realloc(void* pointer, std::size_t size) noexcept {
  if (current_thread == nullptr && !kBodySpace.contains(address_of(pointer))) return __libc_realloc(pointer, size);
  void* const block = allocate(size, kUsualAlignment, RINGSIDE_CALLER());
  if (block == nullptr || pointer == nullptr) return block;
  __real_memmove(block, pointer, size < Heap::size_of(pointer) ? size : Heap::size_of(pointer));
  release(pointer, RINGSIDE_CALLER());
  return block;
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
