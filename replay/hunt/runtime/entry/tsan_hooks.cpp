// The calls that -fsanitize=thread inserts, and the annotations that libraries make for it.
#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/entry/plain_access.hpp"
#include "hunt/runtime/memory/atomics.hpp"

using namespace ringside::hunt;

namespace {

Order order_of(int compiler_order) noexcept { return static_cast<Order>(compiler_order & 7); }

// These are real, for a program that is not being hunted. The sixteen-byte forms need -mcx16.
template <typename Word>
Word load_really(const volatile Word* word) noexcept {
  if constexpr (sizeof(Word) == sizeof(Value)) {
    return __sync_val_compare_and_swap(const_cast<volatile Word*>(word), 0, 0);
  } else {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
  }
}

/// Returns what was there.
template <typename Word, typename Change>
Word change_really(volatile Word* word, Change change) noexcept {
  for (;;) {
    const Word seen = load_really(word);
    if (__sync_bool_compare_and_swap(word, seen, static_cast<Word>(change(seen)))) return seen;
  }
}

/// The thread stays inside until after().
template <typename Word>
std::optional<AtomicAccess> step_on(const volatile Word* word, Operation operation, Caller caller) {
  Task* const self = observed();
  if (self == nullptr) return std::nullopt;
  set_inside(*self, true);
  step(*self, operation, word, caller, is_spinning(*self->observer));
  return AtomicAccess{*self, address_of(word), sizeof(Word), caller};
}

template <typename Word>
Word after(const std::optional<AtomicAccess>& access, Word result) {
  if (access) leave(*current);
  return result;
}

template <typename Word>
Word load(const volatile Word* word, int order, Caller caller) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::load, caller);
  const Word seen = load_really(word);
  return after(access, access ? static_cast<Word>(model_load(*access, seen, order_of(order), true)) : seen);
}

template <typename Word>
void store(volatile Word* word, Word value, int order, Caller caller) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::store, caller);
  const Word seen = change_really(word, [&](Word /*seen*/) { return value; });
  if (access) model_store(*access, seen, value, order_of(order));
  after(access, seen);
}

template <typename Word, typename Change>
Word update(volatile Word* word, int order, Caller caller, Change change) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::update, caller);
  const Word seen = change_really(word, change);
  if (access) model_update(*access, seen, static_cast<Word>(change(seen)), order_of(order));
  return after(access, seen);
}

template <typename Word>
Word compare_exchange(volatile Word* word, Word expected, Word desired, int order, int failure_order, Caller caller) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::update, caller);
  const Word seen = __sync_val_compare_and_swap(word, expected, desired);
  if (access && seen == expected) model_update(*access, seen, desired, order_of(order));
  if (access && seen != expected) model_load(*access, seen, order_of(failure_order), false);
  return after(access, seen);
}

template <typename Word>
int compare_exchange_into(volatile Word* word, Word* expected, Word desired, int order, int failure_order,
                          Caller caller) {
  const Word wanted = *expected;
  const Word seen = compare_exchange(word, wanted, desired, order, failure_order, caller);
  // On success `expected` must be left alone: it may be a field of the node that has just been shared.
  if (seen != wanted) *expected = seen;
  return seen == wanted ? 1 : 0;
}

void ignore(int change) noexcept {
  if (Task* const self = observed()) self->observer->ignoring += change;
}

void acquire(const volatile void* object) noexcept {
  if (Task* const self = observed()) observe_acquire(*self, object);
}

void release(const volatile void* object) noexcept {
  if (Task* const self = observed()) observe_release(*self, object);
}

void accept_races(const volatile void* address, std::size_t size) noexcept {
  if (observed() != nullptr) accept_races_on(address_of(address), size);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_UPDATE_HOOK(bits, Word, name, ...)                                                       \
  RINGSIDE_HOOK Word __tsan_atomic##bits##_##name(volatile Word* word, Word operand, int order) {         \
    return update(word, order, RINGSIDE_CALLER, [=]([[maybe_unused]] Word seen) { return __VA_ARGS__; }); \
  }

#define RINGSIDE_PLAIN_HOOK(name, bytes, touch) \
  RINGSIDE_HOOK void name(void* pointer) { access_plainly(pointer, bytes, touch, RINGSIDE_CALLER); }

#define RINGSIDE_EXCHANGE_HOOK(bits, Word, strength)                                                                \
  RINGSIDE_HOOK int __tsan_atomic##bits##_compare_exchange_##strength(volatile Word* word, Word* expected,          \
                                                                      Word desired, int order, int failure_order) { \
    return compare_exchange_into(word, expected, desired, order, failure_order, RINGSIDE_CALLER);                   \
  }

#define RINGSIDE_SIZED_HOOKS(bytes, bits, Word)                                                                   \
  RINGSIDE_PLAIN_HOOK(__tsan_read##bytes, bytes, Touch::read)                                                     \
  RINGSIDE_PLAIN_HOOK(__tsan_write##bytes, bytes, Touch::write)                                                   \
  RINGSIDE_PLAIN_HOOK(__tsan_unaligned_read##bytes, bytes, Touch::read)                                           \
  RINGSIDE_PLAIN_HOOK(__tsan_unaligned_write##bytes, bytes, Touch::write)                                         \
  RINGSIDE_HOOK Word __tsan_atomic##bits##_load(const volatile Word* word, int order) {                           \
    return load(word, order, RINGSIDE_CALLER);                                                                    \
  }                                                                                                               \
  RINGSIDE_HOOK void __tsan_atomic##bits##_store(volatile Word* word, Word value, int order) {                    \
    store(word, value, order, RINGSIDE_CALLER);                                                                   \
  }                                                                                                               \
  RINGSIDE_UPDATE_HOOK(bits, Word, exchange, operand)                                                             \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_add, seen + operand)                                                     \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_sub, seen - operand)                                                     \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_and, seen& operand)                                                      \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_or, seen | operand)                                                      \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_xor, seen ^ operand)                                                     \
  RINGSIDE_UPDATE_HOOK(bits, Word, fetch_nand, ~(seen & operand))                                                 \
  RINGSIDE_EXCHANGE_HOOK(bits, Word, strong)                                                                      \
  RINGSIDE_EXCHANGE_HOOK(bits, Word, weak)                                                                        \
  RINGSIDE_HOOK Word __tsan_atomic##bits##_compare_exchange_val(volatile Word* word, Word expected, Word desired, \
                                                                int order, int failure_order) {                   \
    return compare_exchange(word, expected, desired, order, failure_order, RINGSIDE_CALLER);                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

RINGSIDE_SIZED_HOOKS(1, 8, std::uint8_t)
RINGSIDE_SIZED_HOOKS(2, 16, std::uint16_t)
RINGSIDE_SIZED_HOOKS(4, 32, std::uint32_t)
RINGSIDE_SIZED_HOOKS(8, 64, std::uint64_t)
RINGSIDE_SIZED_HOOKS(16, 128, Value)

#pragma GCC visibility push(default)
extern "C" {

void __tsan_init() {
  if (current != nullptr) start_observing(*current);
}

void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (Task* const self = observed()) model_fence(*self->observer, order_of(order));
}

// A destructor that stores the table that is there already changes nothing.
void __tsan_vptr_update(void** table, void* value) {
  access_plainly(static_cast<void*>(table), sizeof *table, *table == value ? Touch::read : Touch::write,
                 RINGSIDE_CALLER);
}

// clang-format off
void __tsan_vptr_read(void* table) { access_plainly(table, sizeof(void*), Touch::read, RINGSIDE_CALLER); }
void __tsan_read_range(void* pointer, std::size_t size) { access_plainly(pointer, size, Touch::read, RINGSIDE_CALLER); }
void __tsan_write_range(void* pointer, std::size_t size) { access_plainly(pointer, size, Touch::write, RINGSIDE_CALLER); }
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_atomic_signal_fence(int) {}

void __tsan_acquire(void* object) { acquire(object); }
void __tsan_release(void* object) { release(object); }
void __tsan_ignore_thread_begin() { ignore(1); }
void __tsan_ignore_thread_end() { ignore(-1); }

// The inside of an annotated mutex is not checked for races, and its hold is ordered as the annotations say.
void __tsan_mutex_create(void*, unsigned) {}
void __tsan_mutex_destroy(void*, unsigned) {}
void __tsan_mutex_pre_lock(void*, unsigned) { ignore(1); }
void __tsan_mutex_post_lock(void* mutex, unsigned, int) { ignore(-1), acquire(mutex); }
int __tsan_mutex_pre_unlock(void* mutex, unsigned) { return release(mutex), ignore(1), 0; }
void __tsan_mutex_post_unlock(void*, unsigned) { ignore(-1); }
void __tsan_mutex_pre_signal(void*, unsigned) { ignore(1); }
void __tsan_mutex_post_signal(void*, unsigned) { ignore(-1); }
void __tsan_mutex_pre_divert(void*, unsigned) { ignore(-1); }
void __tsan_mutex_post_divert(void*, unsigned) { ignore(1); }

// A fiber counts as a part of the thread that runs it.
void* __tsan_get_current_fiber() { return current; }
void* __tsan_create_fiber(unsigned) { return current; }
void __tsan_destroy_fiber(void*) {}
void __tsan_switch_to_fiber(void*, unsigned) {}
void __tsan_set_fiber_name(void*, const char*) {}

void AnnotateHappensBefore(const char*, int, const volatile void* object) { release(object); }
void AnnotateHappensAfter(const char*, int, const volatile void* object) { acquire(object); }
void AnnotateRWLockReleased(const char*, int, const volatile void* lock, long) { release(lock); }
void AnnotateRWLockAcquired(const char*, int, const volatile void* lock, long) { acquire(lock); }
void AnnotateRWLockCreate(const char*, int, const volatile void*) {}
void AnnotateRWLockCreateStatic(const char*, int, const volatile void*) {}
void AnnotateRWLockDestroy(const char*, int, const volatile void*) {}
void AnnotateIgnoreReadsBegin(const char*, int) { ignore(1); }
void AnnotateIgnoreReadsEnd(const char*, int) { ignore(-1); }
void AnnotateIgnoreWritesBegin(const char*, int) { ignore(1); }
void AnnotateIgnoreWritesEnd(const char*, int) { ignore(-1); }
void AnnotateIgnoreSyncBegin(const char*, int) {}
void AnnotateIgnoreSyncEnd(const char*, int) {}
void AnnotateBenignRace(const char*, int, const volatile void* address, const char*) { accept_races(address, 1); }
void AnnotateBenignRaceSized(const char*, int, const volatile void* address, std::size_t size, const char*) {
  accept_races(address, size);
}
void AnnotateThreadName(const char*, int, const char*) {}
void AnnotateEnableRaceDetection(const char*, int, int) {}
void AnnotateNewMemory(const char*, int, const volatile void*, std::size_t) {}
void AnnotateMemoryIsInitialized(const char*, int, const volatile void*, std::size_t) {}
void AnnotateMemoryIsUninitialized(const char*, int, const volatile void*, std::size_t) {}
int RunningOnValgrind() { return 0; }
// clang-format on
}
#pragma GCC visibility pop
