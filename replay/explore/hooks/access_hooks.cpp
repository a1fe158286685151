// The calls that -fsanitize=thread inserts at plain accesses and around functions, and the memory functions that it
// leaves to the library.
#include "explore/hooks/hook.hpp"
#include "interpose/sanitizer_interface.hpp"

using namespace ringside::explorer;

namespace {

[[gnu::always_inline]] inline void plain(const volatile void* pointer, std::size_t size, Touch touch, Address site) {
  Thread* const thread = current_thread;
  if (thread != nullptr && size != 0) plain_access(*thread, range_of(pointer, size), touch, site);
}

Thread* instrumented_caller(Address caller) {
  Thread* const thread = body_thread();
  return thread != nullptr && is_instrumented_call(*thread, caller) ? thread : nullptr;
}

void* copy(void* to, const void* from, std::size_t size, Address caller) {
  if (instrumented_caller(caller) != nullptr) {
    // The write and the read need different sites, hence `caller - 1`.
    plain(to, size, Touch::write, caller - 1);
    plain(from, size, Touch::read, caller);
  }
  return __real_memmove(to, from, size);
}

void* fill(void* to, int byte, std::size_t size, Address caller) {
  if (instrumented_caller(caller) != nullptr) plain(to, size, Touch::write, caller);
  return __real_memset(to, byte, size);
}

// A check keeps frame pointers, so the hook's frame holds its caller's. A library that was instrumented by other means
// may keep none, and then only the bottom of its frame is known.
[[gnu::always_inline]] inline Address top_of_caller(const Thread& thread, const void* hook_frame, Address call_site) {
  const Address saved = *static_cast<const Address*>(hook_frame);
  const bool is_on_stack = Range{address_of(hook_frame), stack_of(thread.number).end - sizeof(Address)}.contains(saved);
  return is_on_stack && pointer_to<const Address>(saved)[1] == call_site ? saved : address_of(hook_frame);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define RINGSIDE_ACCESS_HOOKS(prefix, bytes)                                                         \
  void prefix##read##bytes(void* pointer) { plain(pointer, bytes, Touch::read, RINGSIDE_CALLER()); } \
  void prefix##write##bytes(void* pointer) { plain(pointer, bytes, Touch::write, RINGSIDE_CALLER()); }

#define RINGSIDE_SIZED_HOOKS(bytes, bits, Word) \
  RINGSIDE_ACCESS_HOOKS(__tsan_, bytes)         \
  RINGSIDE_ACCESS_HOOKS(__tsan_unaligned_, bytes)

// The linker sends the check's calls to __wrap_NAME. The compiler's own copies call __tsan_NAME.
#define RINGSIDE_MEMORY_HOOKS(prefix)                                   \
  void* prefix##memcpy(void* to, const void* from, std::size_t size) {  \
    return copy(to, from, size, RINGSIDE_CALLER());                     \
  }                                                                     \
  void* prefix##memmove(void* to, const void* from, std::size_t size) { \
    return copy(to, from, size, RINGSIDE_CALLER());                     \
  }                                                                     \
  void* prefix##memset(void* to, int byte, std::size_t size) { return fill(to, byte, size, RINGSIDE_CALLER()); }

extern "C" {

RINGSIDE_EACH_WIDTH(RINGSIDE_SIZED_HOOKS)
RINGSIDE_MEMORY_HOOKS(__wrap_)
RINGSIDE_MEMORY_HOOKS(__tsan_)

void __tsan_init() {}
void __tsan_read_range(void* pointer, std::size_t size) { plain(pointer, size, Touch::read, RINGSIDE_CALLER()); }
void __tsan_write_range(void* pointer, std::size_t size) { plain(pointer, size, Touch::write, RINGSIDE_CALLER()); }
void __tsan_vptr_read(void** table) { plain(static_cast<void*>(table), sizeof *table, Touch::read, RINGSIDE_CALLER()); }

// Destructors store the same vtable pointer again, so only a store of a new value counts as a write.
void __tsan_vptr_update(void** table, void* value) {
  plain(static_cast<void*>(table), sizeof *table, *table == value ? Touch::read : Touch::write, 0);
}

void __tsan_func_entry(void* call_site) {
  if (Thread* const thread = body_thread_even_if_speculating())
    thread->calls.enter(address_of(call_site), RINGSIDE_CALLER(),
                        top_of_caller(*thread, __builtin_frame_address(0), address_of(call_site)));
}

void __tsan_func_exit() {
  if (Thread* const thread = body_thread_even_if_speculating())
    Runtime::current().leave_frame(
        *thread, thread->calls.top_of_returning(address_of(__builtin_frame_address(0)), RINGSIDE_CALLER()));
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
