// Hooks that tell the race detector when memory is allocated, freed or copied. They also inject failed allocations.
#include <malloc.h>

#include <cstring>

#include "hunt/runtime/code/modules.hpp"
#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/entry/plain_access.hpp"
#include "hunt/runtime/linux/faults.hpp"
#include "hunt/runtime/linux/freed_blocks.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "interpose/module.hpp"
#include "interpose/own_code.hpp"

using namespace ringside::hunt;

namespace {

/// Forgets the block's whole usable size, since a free marks that much, and not only the size that was requested.
void* allocated(void* block) noexcept {
  if (current != nullptr && current->observer != nullptr && block != nullptr)
    forget_memory(address_of(block), malloc_usable_size(block));
  if (tracks_freed_blocks && block != nullptr) note_reused(address_of(block), malloc_usable_size(block));
  if (sharing::is_tracked && block != nullptr)
    sharing::forget(address_of(block), std::min<std::size_t>(malloc_usable_size(block), 1024));
  return block;
}

[[gnu::always_inline]] inline bool is_out_of_memory(Caller caller) noexcept {
  Task* const self = current != nullptr && scheduler->may_inject(Fault::Kind::no_memory) ? scheduled() : nullptr;
  if (self == nullptr) return false;
  set_inside(*self, true);
  const bool fails = does_allocation_fail(*self, caller.return_address());
  leave(*self);
  if (fails) errno = ENOMEM;
  return fails;
}

void before_free(void* block, Caller caller) noexcept {
  // A longer block may be returned to the system, and mapped again without any hook seeing it.
  constexpr std::size_t kLongestMarked = 4096;
  if (sharing::is_tracked && block != nullptr) sample_free(*current, address_of(block), malloc_usable_size(block));
  Task* const self = observed();
  if (self == nullptr || block == nullptr) return;
  set_inside(*self, true);
  const std::size_t size = malloc_usable_size(block);
  // An uninstrumented library synchronises its frees in ways that the hunt cannot see, such as by a reference count.
  const bool is_instrumented = ringside::interpose::load_address_of(pointer_to(caller.return_address())) ==
                               ringside::interpose::load_address_of(pointer_to(self->observer->latest_code));
  if (is_instrumented)
    check_access(*self, address_of(block), std::min(size, kLongestMarked), Touch::free, caller.return_address());
  if (!is_instrumented || size > kLongestMarked) forget_memory(address_of(block), size);
  leave(*self);
}

/// Only for glibc's allocator. Another would write to freed blocks itself, and reuse them without any hook seeing it.
void remember_free(void* block, Caller caller) noexcept {
  const CodeModule* const allocator = code_module_at(reinterpret_cast<std::uintptr_t>(RINGSIDE_REAL(free)));
  Task* const self = scheduled();
  if (self == nullptr || allocator == nullptr || allocator->kind != CodeModule::Kind::c_library) return;
  set_inside(*self, true);
  note_freed(*self, address_of(block), malloc_usable_size(block), caller.return_address());
  leave(*self);
}

void before_copy(void* to, const void* from, std::size_t size, Caller caller) {
  // The compiler also emits calls to memcpy for the runtime's own copies.
  if (observed() == nullptr || ringside::interpose::is_own_code(caller.return_address())) return;
  if (from != nullptr) access_for_caller(from, size, Touch::read, caller);
  access_for_caller(to, size, Touch::write, caller);
}

}  // namespace

// clang-format off
RINGSIDE_HOOK void* malloc(std::size_t size) noexcept {
  return is_out_of_memory(RINGSIDE_CALLER) ? nullptr : allocated(RINGSIDE_REAL(malloc)(size));
}
RINGSIDE_HOOK void* calloc(std::size_t count, std::size_t size) noexcept {
  return is_out_of_memory(RINGSIDE_CALLER) ? nullptr : allocated(RINGSIDE_REAL(calloc)(count, size));
}
RINGSIDE_HOOK void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return is_out_of_memory(RINGSIDE_CALLER) ? nullptr : allocated(RINGSIDE_REAL(aligned_alloc)(alignment, size));
}
RINGSIDE_HOOK void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return is_out_of_memory(RINGSIDE_CALLER) ? nullptr : allocated(RINGSIDE_REAL(memalign)(alignment, size));
}
RINGSIDE_HOOK void* valloc(std::size_t size) noexcept { return allocated(RINGSIDE_REAL(valloc)(size)); }
RINGSIDE_HOOK void* pvalloc(std::size_t size) noexcept { return allocated(RINGSIDE_REAL(pvalloc)(size)); }
RINGSIDE_HOOK int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  const int error = is_out_of_memory(RINGSIDE_CALLER) ? ENOMEM : RINGSIDE_REAL(posix_memalign)(block, alignment, size);
  if (error == 0) allocated(*block);
  return error;
}
RINGSIDE_HOOK void* realloc(void* block, std::size_t size) noexcept {
  if (size != 0 && is_out_of_memory(RINGSIDE_CALLER)) return nullptr;
  before_free(block, RINGSIDE_CALLER);
  return allocated(RINGSIDE_REAL(realloc)(block, size));
}
RINGSIDE_HOOK void free(void* block) noexcept {
  before_free(block, RINGSIDE_CALLER);
  if (tracks_freed_blocks && block != nullptr) remember_free(block, RINGSIDE_CALLER);
  RINGSIDE_REAL(free)(block);
}
// clang-format on

// clang calls __tsan_NAME for its own copies.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_COPY_HOOKS(prefix)                                                            \
  RINGSIDE_HOOK void* prefix##memcpy(void* to, const void* from, std::size_t size) noexcept {  \
    before_copy(to, from, size, RINGSIDE_CALLER);                                              \
    return RINGSIDE_REAL_FOR_CALLER(memcpy, ::memcpy)(to, from, size);                         \
  }                                                                                            \
  RINGSIDE_HOOK void* prefix##memmove(void* to, const void* from, std::size_t size) noexcept { \
    before_copy(to, from, size, RINGSIDE_CALLER);                                              \
    return RINGSIDE_REAL_FOR_CALLER(memmove, ::memmove)(to, from, size);                       \
  }                                                                                            \
  RINGSIDE_HOOK void* prefix##memset(void* to, int byte, std::size_t size) noexcept {          \
    before_copy(to, nullptr, size, RINGSIDE_CALLER);                                           \
    return RINGSIDE_REAL_FOR_CALLER(memset, ::memset)(to, byte, size);                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

RINGSIDE_COPY_HOOKS()
RINGSIDE_COPY_HOOKS(__tsan_)
