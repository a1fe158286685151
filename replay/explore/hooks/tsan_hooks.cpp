// The calls that -fsanitize=thread inserts, and the memory functions that it leaves to the library.
#include <unwind.h>

#include <atomic>
#include <cstring>
#include <unordered_map>

#include "explore/hooks/hook.hpp"

namespace ringside::explorer {
namespace {

// Indexed by std::memory_order. Consume counts as acquire, as it does in every compiler.
constexpr Order kCompilerOrders[8] = {Order::relaxed, Order::acquire, Order::acquire,
                                      Order::release, Order::acq_rel, Order::seq_cst};

constexpr Order order_of(int compiler_order) { return kCompilerOrders[compiler_order & 7]; }

// libstdc++ counts the threads in atomic::wait, and skips the wake when it sees none. That races with a release store,
// which is the library's fault and not the body's. So the counts are hidden, and every notify wakes.
Range find_waiter_pool() {
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 16
  const Address pool = address_of(&std::__detail::__waiter_pool_base::_S_for(nullptr));
  return {pool, pool + 16 * sizeof(std::__detail::__waiter_pool_base)};
#else
  return {};
#endif
}
const Range waiter_pool = find_waiter_pool();

[[gnu::always_inline]] inline bool is_waiter_count(Address address) {
  constexpr Address kEntryBytes = 128;
  return address - waiter_pool.begin < waiter_pool.end - waiter_pool.begin &&
         (address - waiter_pool.begin) % kEntryBytes == 0;
}

// Outside a body the operation is real. The sixteen-byte one needs -mcx16.
template <typename Word>
[[gnu::noinline]] Reply perform_for_real(volatile Word* word, const Operation& operation) {
  while (true) {
    Word seen = 0;
    if constexpr (sizeof(Word) == sizeof(Value)) {
      seen = __sync_val_compare_and_swap(word, 0, 0);
    } else {
      seen = __atomic_load_n(word, __ATOMIC_SEQ_CST);
    }
    const Effect effect = operation.action == Action::store ? Effect{operation.operand, Effect::Kind::writes}
                                                            : effect_of(operation, seen, 0);
    const bool writes = effect.kind == Effect::Kind::writes;
    if (!writes || __sync_bool_compare_and_swap(word, seen, static_cast<Word>(effect.written))) return {seen, writes};
  }
}

template <typename Word>
[[gnu::always_inline]] inline Reply perform_on(volatile Word* word, Operation operation) {
  operation.address = address_of(word);
  operation.size = sizeof(Word);
  Thread* const thread = current_thread;
  if (thread == nullptr) return perform_for_real(word, operation);
  if (is_waiter_count(operation.address)) return {1};
  // Touch the address now, so that a bad pointer faults on the fiber and is reported as the body's crash.
  static_cast<void>(*reinterpret_cast<volatile char*>(word));
  return Execution::current().perform(*thread, operation);
}

template <typename Word>
[[gnu::always_inline]] inline Word atomic_operation(volatile Word* word, Action action, Word operand, int order,
                                                    Address caller) {
  return static_cast<Word>(perform_on(word, {.operand = operand,
                                             .pc = caller,
                                             .action = action,
                                             .order = order_of(order),
                                             .failure_order = order_of(order)})
                               .seen);
}

template <typename Word>
Reply compare_exchange(volatile Word* word, Word expected, Word desired, int order, int failure_order, bool is_weak,
                       Address caller) {
  return perform_on(word, {.operand = desired,
                           .expected = expected,
                           .pc = caller,
                           .action = Action::compare_exchange,
                           .order = order_of(order),
                           .failure_order = order_of(failure_order),
                           .may_be_spurious = is_weak});
}

template <typename Word>
int compare_exchange_into(volatile Word* word, Word* expected, Word desired, int order, int failure_order, bool is_weak,
                          Address caller) {
  const Reply reply = compare_exchange(word, *expected, desired, order, failure_order, is_weak, caller);
  if (reply.wrote) return 1;
  // The store to `expected` is checked for races too, since it may be a field of a node that other threads can reach.
  if (Thread* const thread = current_thread)
    Execution::current().access(*thread, {address_of(expected), address_of(expected + 1)}, Touch::write);
  *expected = static_cast<Word>(reply.seen);
  return 0;
}

[[gnu::always_inline]] inline void plain(const volatile void* pointer, std::size_t size, Touch touch) {
  Thread* const thread = current_thread;
  if (thread != nullptr && size != 0)
    Execution::current().access(*thread, {address_of(pointer), address_of(pointer) + size}, touch);
}

void copying(void* to, const void* from, std::size_t size, Address caller) {
  if (current_thread == nullptr || !is_instrumented_call(*current_thread, caller)) return;
  plain(from, from == nullptr ? 0 : size, Touch::read);
  plain(to, to == nullptr ? 0 : size, Touch::write);
}

}  // namespace

bool is_instrumented_call(Thread& thread, Address caller) {
  const InsideExplorer inside;
  static std::unordered_map<Address, bool>& verdicts = *new std::unordered_map<Address, bool>;
  const auto [verdict, is_new] = verdicts.try_emplace(caller);
  if (is_new && thread.calls.innermost() != 0) {
    verdict->second = _Unwind_FindEnclosingFunction(pointer_to(caller)) ==
                      _Unwind_FindEnclosingFunction(pointer_to(thread.calls.innermost()));
  }
  return verdict->second;
}

}  // namespace ringside::explorer

using namespace ringside::explorer;

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#define RINGSIDE_UPDATE_HOOK(bits, Word, name)                                      \
  Word __tsan_atomic##bits##_##name(volatile Word* word, Word operand, int order) { \
    return atomic_operation(word, Action::name, operand, order, RINGSIDE_CALLER()); \
  }

#define RINGSIDE_SIZED_HOOKS(bytes, bits, Word)                                                                   \
  void __tsan_read##bytes(void* pointer) { plain(pointer, bytes, Touch::read); }                                  \
  void __tsan_write##bytes(void* pointer) { plain(pointer, bytes, Touch::write); }                                \
  void __tsan_unaligned_read##bytes(void* pointer) { plain(pointer, bytes, Touch::read); }                        \
  void __tsan_unaligned_write##bytes(void* pointer) { plain(pointer, bytes, Touch::write); }                      \
  Word __tsan_atomic##bits##_load(volatile Word* word, int order) {                                               \
    return atomic_operation(word, Action::load, Word{0}, order, RINGSIDE_CALLER());                               \
  }                                                                                                               \
  void __tsan_atomic##bits##_store(volatile Word* word, Word value, int order) {                                  \
    atomic_operation(word, Action::store, value, order, RINGSIDE_CALLER());                                       \
  }                                                                                                               \
  RINGSIDE_UPDATE_HOOK(bits, Word, exchange)                                                                      \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_add)                                                                     \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_sub)                                                                     \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_and)                                                                     \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_or)                                                                      \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_xor)                                                                     \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_nand)                                                                    \
  int __tsan_atomic##bits##_compare_exchange_strong(volatile Word* word, Word* expected, Word desired, int order, \
                                                    int failure_order) {                                          \
    return compare_exchange_into(word, expected, desired, order, failure_order, false, RINGSIDE_CALLER());        \
  }                                                                                                               \
  int __tsan_atomic##bits##_compare_exchange_weak(volatile Word* word, Word* expected, Word desired, int order,   \
                                                  int failure_order) {                                            \
    return compare_exchange_into(word, expected, desired, order, failure_order, true, RINGSIDE_CALLER());         \
  }                                                                                                               \
  Word __tsan_atomic##bits##_compare_exchange_val(volatile Word* word, Word expected, Word desired, int order,    \
                                                  int failure_order) {                                            \
    return static_cast<Word>(                                                                                     \
        compare_exchange(word, expected, desired, order, failure_order, false, RINGSIDE_CALLER()).seen);          \
  }

// The linker sends the check's calls to __wrap_NAME. clang calls __tsan_NAME for its own copies.
#define RINGSIDE_COPY_HOOK(prefix, name)                             \
  void* prefix##name(void* to, const void* from, std::size_t size) { \
    copying(to, from, size, RINGSIDE_CALLER());                      \
    return __real_memmove(to, from, size);                           \
  }

#define RINGSIDE_FILL_HOOK(prefix)                             \
  void* prefix##memset(void* to, int byte, std::size_t size) { \
    copying(to, nullptr, size, RINGSIDE_CALLER());             \
    return __real_memset(to, byte, size);                      \
  }

extern "C" {

RINGSIDE_SIZED_HOOKS(1, 8, std::uint8_t)
RINGSIDE_SIZED_HOOKS(2, 16, std::uint16_t)
RINGSIDE_SIZED_HOOKS(4, 32, std::uint32_t)
RINGSIDE_SIZED_HOOKS(8, 64, std::uint64_t)
RINGSIDE_SIZED_HOOKS(16, 128, Value)

void* __real_memmove(void* to, const void* from, std::size_t size);
void* __real_memset(void* to, int byte, std::size_t size);
RINGSIDE_COPY_HOOK(__wrap_, memcpy)
RINGSIDE_COPY_HOOK(__wrap_, memmove)
RINGSIDE_COPY_HOOK(__tsan_, memcpy)
RINGSIDE_COPY_HOOK(__tsan_, memmove)
RINGSIDE_FILL_HOOK(__wrap_)
RINGSIDE_FILL_HOOK(__tsan_)

void __tsan_init() {}
void __tsan_read_range(void* pointer, std::size_t size) { plain(pointer, size, Touch::read); }
void __tsan_write_range(void* pointer, std::size_t size) { plain(pointer, size, Touch::write); }
void __tsan_vptr_read(Address* table) { plain(table, sizeof *table, Touch::read); }
// A destructor may store the vtable pointer that the object already has. That changes nothing, so it counts as a read.
void __tsan_vptr_update(Address* table, Address value) {
  plain(table, sizeof *table, *table == value ? Touch::read : Touch::write);
}

void __tsan_func_entry(void* call_site) {
  if (current_thread != nullptr) current_thread->calls.enter(address_of(call_site), RINGSIDE_CALLER());
}

void __tsan_func_exit() {
  if (current_thread != nullptr) current_thread->calls.leave();
}

void __tsan_atomic_thread_fence(int order) {
  Thread* const thread = current_thread;
  if (thread == nullptr) return __atomic_thread_fence(__ATOMIC_SEQ_CST);
  Execution::current().perform(*thread, {.pc = RINGSIDE_CALLER(), .action = Action::fence, .order = order_of(order)});
}

void __tsan_atomic_signal_fence(int /*order*/) {}

// Libraries annotate for ThreadSanitizer what it cannot see, mostly fences. The explorer models those directly,
// so it ignores the annotations.
// clang-format off
void __tsan_acquire(void*) {}
void __tsan_release(void*) {}
void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}
void __tsan_mutex_destroy(void*, unsigned) {}
void __tsan_mutex_pre_lock(void*, unsigned) {}
void __tsan_mutex_post_lock(void*, unsigned, int) {}
int __tsan_mutex_pre_unlock(void*, unsigned) { return 0; }
void __tsan_mutex_post_unlock(void*, unsigned) {}
void __tsan_mutex_pre_signal(void*, unsigned) {}
void __tsan_mutex_post_signal(void*, unsigned) {}
void AnnotateHappensBefore(const char*, int, const volatile void*) {}
void AnnotateHappensAfter(const char*, int, const volatile void*) {}
// clang-format on
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
