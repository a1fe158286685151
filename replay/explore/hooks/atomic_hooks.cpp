// Atomics and fences: the calls that -fsanitize=thread inserts, and libatomic's for objects of any size.
#include <atomic>
#include <cstring>
#include <limits>

#include "explore/hooks/hook.hpp"
#include "interpose/sanitizer_interface.hpp"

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

[[gnu::always_inline]] inline Reply perform_in_body(Thread& thread, const Operation& operation) {
  // Touch the address now, so that a bad pointer faults on the fiber and is reported as the body's crash.
  volatile char* const first = pointer_to<volatile char>(operation.address);
  const char byte = *first;
  if (operation.action != Action::load) *first = byte;
  return perform(thread, operation);
}

// Inlined into a hook that has saved all of its caller's registers, so that FailedRounds can compare them.
template <typename Word>
[[gnu::always_inline]] inline Reply perform_on(volatile Word* word, Operation operation) {
  operation.address = address_of(word);
  operation.size = sizeof(Word);
  Thread* const thread = body_thread_even_if_speculating();
  if (thread == nullptr) return perform_for_real(word, operation);
  if (is_waiter_count(operation.address)) return Reply{1};
  thread->rounds.watch_from_hook(address_of(__builtin_frame_address(0)));
  return perform_in_body(*thread, operation);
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
[[gnu::always_inline]] inline Reply compare_exchange(volatile Word* word, Word expected, Word desired, int order,
                                                     int failure_order, bool is_weak, Address caller) {
  return perform_on(word, {.operand = desired,
                           .expected = expected,
                           .pc = caller,
                           .action = Action::compare_exchange,
                           .order = order_of(order),
                           .failure_order = order_of(failure_order),
                           .may_be_spurious = is_weak});
}

template <typename Word>
[[gnu::always_inline]] inline int compare_exchange_into(volatile Word* word, Word* expected, Word desired, int order,
                                                        int failure_order, bool is_weak, Address caller) {
  const Reply reply = compare_exchange(word, *expected, desired, order, failure_order, is_weak, caller);
  if (reply.wrote) return 1;
  // The store to `expected` is checked for races too, since it may be a field of a node that other threads can reach.
  if (Thread* const thread = current_thread) {
    library_access(*thread, expected, sizeof *expected, Touch::write);
    thread->rounds.expected = range_of(expected, sizeof *expected);
  }
  *expected = static_cast<Word>(reply.seen);
  return 0;
}

/// A call of libatomic. Each value is passed by its address, which is null where the action has none.
struct WideCall {
  Action action;
  std::size_t size;
  void* object;
  const void* operand = nullptr;
  void* result = nullptr;  ///< Of a compare-exchange, also what it expects.
  int order = 0;
  int failure_order = 0;
};

// libatomic itself is not there to call: with these hooks in the program, the linker leaves it out.
bool perform_wide_for_real(const WideCall& call) {
  static constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  const bool writes = call.operand != nullptr && (call.action != Action::compare_exchange ||
                                                  std::memcmp(call.object, call.result, call.size) == 0);
  // A byte at a time, since an exchange may take its operand from where its result goes.
  for (std::size_t index = 0; index < call.size; ++index) {
    char& byte = static_cast<char*>(call.object)[index];
    const char seen = byte;
    if (writes) byte = static_cast<const char*>(call.operand)[index];
    if (call.result != nullptr) static_cast<char*>(call.result)[index] = seen;
  }
  pthread_mutex_unlock(&mutex);
  return writes;
}

bool perform_wide(const WideCall& call, Address caller) {
  Thread* const thread = body_thread();
  if (thread == nullptr || replays_version_below(2)) return perform_wide_for_real(call);
  if (call.size > std::numeric_limits<std::uint16_t>::max()) refuse(*thread, "an atomic of 64 KiB or more", "uses it");
  const InsideExplorer inside;
  const auto read = [&](const void* bytes) {
    library_access(*thread, bytes, call.size, Touch::read);
    return value_from(bytes, call.size);
  };
  const bool compares = call.action == Action::compare_exchange;
  const Reply reply = perform_in_body(*thread, {.operand = call.operand != nullptr ? read(call.operand) : 0,
                                                .expected = compares ? read(call.result) : 0,
                                                .address = address_of(call.object),
                                                .pc = caller,
                                                .action = call.action,
                                                .order = order_of(call.order),
                                                .failure_order = order_of(compares ? call.failure_order : call.order),
                                                .size = static_cast<std::uint16_t>(call.size)});
  if (call.result != nullptr && !(compares && reply.wrote)) {
    library_access(*thread, call.result, call.size, Touch::write);
    copy_value(reply.seen, call.size, call.result);
  }
  return reply.wrote;
}

}  // namespace
}  // namespace ringside::explorer

using namespace ringside::explorer;

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#define RINGSIDE_UPDATE_HOOK(bits, Word, name, written)                             \
  Word __tsan_atomic##bits##_##name(volatile Word* word, Word operand, int order) { \
    __builtin_unwind_init();                                                        \
    return atomic_operation(word, Action::name, operand, order, RINGSIDE_CALLER()); \
  }

#define RINGSIDE_ATOMIC_HOOKS(bytes, bits, Word)                                                                  \
  Word __tsan_atomic##bits##_load(volatile Word* word, int order) {                                               \
    __builtin_unwind_init();                                                                                      \
    return atomic_operation(word, Action::load, Word{0}, order, RINGSIDE_CALLER());                               \
  }                                                                                                               \
  void __tsan_atomic##bits##_store(volatile Word* word, Word value, int order) {                                  \
    __builtin_unwind_init();                                                                                      \
    atomic_operation(word, Action::store, value, order, RINGSIDE_CALLER());                                       \
  }                                                                                                               \
  RINGSIDE_EACH_UPDATE(RINGSIDE_UPDATE_HOOK, bits, Word)                                                          \
  int __tsan_atomic##bits##_compare_exchange_strong(volatile Word* word, Word* expected, Word desired, int order, \
                                                    int failure_order) {                                          \
    __builtin_unwind_init();                                                                                      \
    return compare_exchange_into(word, expected, desired, order, failure_order, false, RINGSIDE_CALLER());        \
  }                                                                                                               \
  int __tsan_atomic##bits##_compare_exchange_weak(volatile Word* word, Word* expected, Word desired, int order,   \
                                                  int failure_order) {                                            \
    __builtin_unwind_init();                                                                                      \
    return compare_exchange_into(word, expected, desired, order, failure_order, true, RINGSIDE_CALLER());         \
  }                                                                                                               \
  Word __tsan_atomic##bits##_compare_exchange_val(volatile Word* word, Word expected, Word desired, int order,    \
                                                  int failure_order) {                                            \
    __builtin_unwind_init();                                                                                      \
    return static_cast<Word>(                                                                                     \
        compare_exchange(word, expected, desired, order, failure_order, false, RINGSIDE_CALLER()).seen);          \
  }

extern "C" {

RINGSIDE_EACH_WIDTH(RINGSIDE_ATOMIC_HOOKS)

void __tsan_atomic_thread_fence(int order) {
  Thread* const thread = body_thread();
  if (thread == nullptr) return __atomic_thread_fence(__ATOMIC_SEQ_CST);
  perform(*thread, {.pc = RINGSIDE_CALLER(), .action = Action::fence, .order = order_of(order)});
}

void __tsan_atomic_signal_fence(int /*order*/) {}

// The compiler reserves libatomic's names for its built-ins, so these functions get those names by asm labels.
void wide_load(std::size_t size, void* object, void* result, int order) asm("__atomic_load");
void wide_store(std::size_t size, void* object, void* value, int order) asm("__atomic_store");
void wide_exchange(std::size_t size, void* object, void* value, void* result, int order) asm("__atomic_exchange");
bool wide_compare_exchange(std::size_t size, void* object, void* expected, void* desired, int order,
                           int failure_order) asm("__atomic_compare_exchange");

void wide_load(std::size_t size, void* object, void* result, int order) {
  perform_wide({Action::load, size, object, nullptr, result, order}, RINGSIDE_CALLER());
}
void wide_store(std::size_t size, void* object, void* value, int order) {
  perform_wide({Action::store, size, object, value, nullptr, order}, RINGSIDE_CALLER());
}
void wide_exchange(std::size_t size, void* object, void* value, void* result, int order) {
  perform_wide({Action::exchange, size, object, value, result, order}, RINGSIDE_CALLER());
}
bool wide_compare_exchange(std::size_t size, void* object, void* expected, void* desired, int order,
                           int failure_order) {
  return perform_wide({Action::compare_exchange, size, object, desired, expected, order, failure_order},
                      RINGSIDE_CALLER());
}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
