// The calls that -fsanitize=thread inserts.
#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/entry/plain_access.hpp"
#include "hunt/runtime/linux/suppressions.hpp"
#include "hunt/runtime/memory/atomics.hpp"
#include "interpose/sanitizer_interface.hpp"

using namespace ringside::hunt;

namespace {

Order order_of(int compiler_order) noexcept { return static_cast<Order>(compiler_order & 7); }

// Real atomic operations, which a program that is not being hunted needs too. The 16-byte forms need -mcx16.
template <typename Word>
Word load_really(const volatile Word* word) noexcept {
  if constexpr (sizeof(Word) == sizeof(Value)) {
    return __sync_val_compare_and_swap(const_cast<volatile Word*>(word), 0, 0);
  } else {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
  }
}

/// Returns the previous value.
template <typename Word, typename Change>
Word change_really(volatile Word* word, Change change) noexcept {
  for (;;) {
    const Word seen = load_really(word);
    if (__sync_bool_compare_and_swap(word, seen, static_cast<Word>(change(seen)))) return seen;
  }
}

/// Takes the operation's step. If the result is not empty, the thread is still inside the runtime.
template <typename Word>
std::optional<AtomicAccess> step_on(const volatile Word* word, Operation operation, Caller caller) {
  Task* const self = observed();
  if (self == nullptr) return std::nullopt;
  set_inside(*self, true);
  step(*self, operation, word, caller, is_spinning(*self->observer));
  return AtomicAccess{*self, address_of(word), sizeof(Word), caller};
}

template <typename Word>
Word leaving_with(Value result) {
  leave(*current);
  return static_cast<Word>(result);
}

template <typename Word>
void write_if_latest(volatile Word* word, const Predecessor& before, Word value) noexcept {
  if (before.age == 0) change_really(word, [&](Word /*seen*/) { return value; });
}

template <typename Word>
Word load(const volatile Word* word, int order, Caller caller) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::load, caller);
  if (!access) return load_really(word);
  const Predecessor read = choose_store_to_read(*access, load_really(word), order_of(order));
  model_load(*access, read, order_of(order));
  return leaving_with<Word>(read.value);
}

template <typename Word>
void store(volatile Word* word, Word value, int order, Caller caller) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::store, caller);
  if (!access) return static_cast<void>(change_really(word, [&](Word /*seen*/) { return value; }));
  const Predecessor before = choose_store_to_follow(*access, load_really(word), order_of(order));
  write_if_latest(word, before, value);
  model_store(*access, before, value, order_of(order));
  leave(*current);
}

template <typename Word, typename Change>
Word update(volatile Word* word, int order, Caller caller, Change change) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::update, caller);
  if (!access) return change_really(word, change);
  const Predecessor read = choose_store_to_follow(*access, load_really(word), order_of(order));
  const Word value = static_cast<Word>(change(static_cast<Word>(read.value)));
  write_if_latest(word, read, value);
  model_update(*access, read, value, order_of(order));
  return leaving_with<Word>(read.value);
}

enum class Strength : std::uint8_t { strong, weak };

template <typename Word>
struct Exchange {
  Word seen;
  bool has_written;
};

template <typename Word>
Exchange<Word> compare_exchange(volatile Word* word, Word expected, Word desired, int order, int failure_order,
                                Strength strength, Caller caller) {
  const std::optional<AtomicAccess> access = step_on(word, Operation::update, caller);
  if (!access) {
    const Word seen = __sync_val_compare_and_swap(word, expected, desired);
    return {seen, seen == expected};
  }
  const Predecessor read =
      choose_store_to_compare(*access, load_really(word), expected, order_of(order), order_of(failure_order));
  const bool has_written = read.value == expected && (strength == Strength::strong || read.age != 0 ||
                                                      scheduler->inject(*current, Fault::Kind::spurious_failure) == 0);
  if (has_written) write_if_latest(word, read, desired), model_update(*access, read, desired, order_of(order));
  if (!has_written) model_load(*access, read, order_of(failure_order));
  return {leaving_with<Word>(read.value), has_written};
}

template <typename Word>
int compare_exchange_into(volatile Word* word, Word* expected, Word desired, int order, int failure_order,
                          Strength strength, Caller caller) {
  const Exchange<Word> result = compare_exchange(word, *expected, desired, order, failure_order, strength, caller);
  // On success `expected` must be left alone: it may be a field of the node that has just been shared.
  if (!result.has_written) *expected = result.seen;
  return result.has_written ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_UPDATE_HOOK(bits, Word, name, ...)                                                       \
  RINGSIDE_HOOK Word __tsan_atomic##bits##_##name(volatile Word* word, Word operand, int order) {         \
    return update(word, order, RINGSIDE_CALLER, [=]([[maybe_unused]] Word seen) { return __VA_ARGS__; }); \
  }

#define RINGSIDE_PLAIN_HOOK(name, bytes, touch) \
  RINGSIDE_HOOK void name(void* pointer) { access_plainly(pointer, bytes, touch, RINGSIDE_CALLER); }

#define RINGSIDE_EXCHANGE_HOOK(bits, Word, strength)                                                                  \
  RINGSIDE_HOOK int __tsan_atomic##bits##_compare_exchange_##strength(volatile Word* word, Word* expected,            \
                                                                      Word desired, int order, int failure_order) {   \
    return compare_exchange_into(word, expected, desired, order, failure_order, Strength::strength, RINGSIDE_CALLER); \
  }

#define RINGSIDE_SIZED_HOOKS(bytes, bits, Word)                                                                     \
  RINGSIDE_PLAIN_HOOK(__tsan_read##bytes, bytes, Touch::read)                                                       \
  RINGSIDE_PLAIN_HOOK(__tsan_write##bytes, bytes, Touch::write)                                                     \
  RINGSIDE_PLAIN_HOOK(__tsan_read##bytes##_pc, bytes, Touch::read)                                                  \
  RINGSIDE_PLAIN_HOOK(__tsan_write##bytes##_pc, bytes, Touch::write)                                                \
  RINGSIDE_PLAIN_HOOK(__tsan_unaligned_read##bytes, bytes, Touch::read)                                             \
  RINGSIDE_PLAIN_HOOK(__tsan_unaligned_write##bytes, bytes, Touch::write)                                           \
  RINGSIDE_HOOK Word __tsan_atomic##bits##_load(const volatile Word* word, int order) {                             \
    return load(word, order, RINGSIDE_CALLER);                                                                      \
  }                                                                                                                 \
  RINGSIDE_HOOK void __tsan_atomic##bits##_store(volatile Word* word, Word value, int order) {                      \
    store(word, value, order, RINGSIDE_CALLER);                                                                     \
  }                                                                                                                 \
  RINGSIDE_EACH_UPDATE(RINGSIDE_UPDATE_HOOK, bits, Word)                                                            \
  RINGSIDE_EXCHANGE_HOOK(bits, Word, strong)                                                                        \
  RINGSIDE_EXCHANGE_HOOK(bits, Word, weak)                                                                          \
  RINGSIDE_HOOK Word __tsan_atomic##bits##_compare_exchange_val(volatile Word* word, Word expected, Word desired,   \
                                                                int order, int failure_order) {                     \
    return compare_exchange(word, expected, desired, order, failure_order, Strength::strong, RINGSIDE_CALLER).seen; \
  }
// NOLINTEND(bugprone-macro-parentheses)

RINGSIDE_EACH_WIDTH(RINGSIDE_SIZED_HOOKS)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_UNALIGNED_HOOKS(bytes, bits, Word)                                 \
  RINGSIDE_HOOK Word __sanitizer_unaligned_load##bits(const void* pointer) {        \
    access_plainly(pointer, bytes, Touch::read, RINGSIDE_CALLER);                   \
    Word value;                                                                     \
    __builtin_memcpy(&value, pointer, bytes);                                       \
    return value;                                                                   \
  }                                                                                 \
  RINGSIDE_HOOK void __sanitizer_unaligned_store##bits(void* pointer, Word value) { \
    access_plainly(pointer, bytes, Touch::write, RINGSIDE_CALLER);                  \
    __builtin_memcpy(pointer, &value, bytes);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
RINGSIDE_EACH_WIDTH(RINGSIDE_UNALIGNED_HOOKS)

#pragma GCC visibility push(default)
extern "C" {

void __tsan_init() {
  if (current == nullptr || is_observing()) return;
  if (find_suppressions()) start_keeping_contexts();
  start_observing(*current);
}

void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (Task* const self = observed()) model_fence(*self->observer, order_of(order));
}

// A destructor that stores the same vtable pointer again changes nothing, so that counts as a read.
void __tsan_vptr_update(void** table, void* value) {
  access_plainly(static_cast<void*>(table), sizeof *table, *table == value ? Touch::read : Touch::write,
                 RINGSIDE_CALLER);
}

// clang-format off
void __tsan_vptr_read(void* table) { access_plainly(table, sizeof(void*), Touch::read, RINGSIDE_CALLER); }
void __tsan_read_range(void* pointer, std::size_t size) { access_plainly(pointer, size, Touch::read, RINGSIDE_CALLER); }
void __tsan_write_range(void* pointer, std::size_t size) { access_plainly(pointer, size, Touch::write, RINGSIDE_CALLER); }
void __tsan_read_range_pc(void* pointer, std::size_t size) { access_plainly(pointer, size, Touch::read, RINGSIDE_CALLER); }
void __tsan_write_range_pc(void* pointer, std::size_t size) { access_plainly(pointer, size, Touch::write, RINGSIDE_CALLER); }
void __tsan_atomic_signal_fence(int) {}

void __tsan_func_entry(void* call_site) {
  if (Task* const self = keeps_contexts ? observed() : nullptr) self->observer->context = context_within(self->observer->context, address_of(call_site));
}
void __tsan_func_exit() {
  if (Task* const self = keeps_contexts ? observed() : nullptr) self->observer->context = node_of(self->observer->context).caller;
}
// clang-format on
}
#pragma GCC visibility pop
