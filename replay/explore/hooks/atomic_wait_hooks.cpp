// atomic::wait and notify, which since libstdc++ 16 are in its compiled part. That skips a wake when it counts no
// waiter, with atomics that the explorer cannot see.
#include <cerrno>

#include "explore/hooks/futex.hpp"
#include "explore/hooks/hook.hpp"

using namespace ringside::explorer;

// These two mirror libstdc++'s __wait_args_base and __wait_result_type.
struct AtomicWait {
  std::uint32_t flags;
  int order;
  std::uint64_t old;
  void* state;
  const void* object;
  unsigned char size;  ///< 0 for a type that cannot be compared as one word.
};

struct AtomicWaitResult {
  std::uint64_t value;
  bool has_value : 1;
  bool timed_out : 1;
};

#define RINGSIDE_SET_UP_PROXY _ZNSt8__detail11__wait_args19_M_setup_proxy_waitEPKv
#define RINGSIDE_WAIT _ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE
#define RINGSIDE_NOTIFY _ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE
#define RINGSIDE_WAIT_UNTIL \
  _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE

namespace {

// When AtomicWait::size is 0, a wait compares a count of notifications, and not the object's value.
Operation on_notifications(const void* object, Action action, Order order, Address caller) {
  Operation operation = on_model_word(address_of(object) | kSecondWord, action, order, caller, 1);
  operation.failure_order = order;
  return operation;
}

bool set_up_proxy(Thread& thread, AtomicWait& wait, const void* object, Address caller) {
  if (wait.size != 0) return false;
  // After a wake the object is not passed again.
  if (object != nullptr) wait.state = const_cast<void*>(object);
  wait.object = nullptr;
  wait.old = static_cast<std::uint64_t>(
      perform(thread, on_notifications(wait.state, Action::load, Order::acquire, caller)).seen);
  return true;
}

AtomicWaitResult wait_on(Thread& thread, const void* object, const AtomicWait& wait, const std::int64_t* deadline_ns,
                         Address caller) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  const timespec deadline =
      deadline_ns == nullptr ? timespec{} : timespec{*deadline_ns / kSecond, *deadline_ns % kSecond};
  const Operation load =
      wait.size == 0
          ? on_notifications(object, Action::load, Order::relaxed, caller)
          : Operation{.address = address_of(object), .pc = caller, .action = Action::load, .size = wait.size};
  const Value old = wait.size == 0 ? wait.old : wait.old & ~std::uint64_t{0} >> (64 - 8 * wait.size);
  return {.timed_out = futex_wait(thread, {address_of(object), load, old, deadline_ns == nullptr ? nullptr : &deadline},
                                  caller) == -ETIMEDOUT};
}

void notify_waiters(Thread& thread, const void* object, bool wakes_all, const AtomicWait& wait, Address caller) {
  if (wait.size == 0) perform(thread, on_notifications(object, Action::fetch_add, Order::release, caller));
  futex_wake(thread, address_of(object), wakes_all ? kMaxThreads : 1, kAnyBits, caller);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
RINGSIDE_HOOK(bool, RINGSIDE_SET_UP_PROXY, (AtomicWait & wait, const void* object), (wait, object),
              set_up_proxy(thread, wait, object, caller))
RINGSIDE_HOOK(AtomicWaitResult, RINGSIDE_WAIT, (const void* object, AtomicWait& wait), (object, wait),
              wait_on(thread, object, wait, nullptr, caller))
RINGSIDE_HOOK(AtomicWaitResult, RINGSIDE_WAIT_UNTIL,
              (const void* object, AtomicWait& wait, const std::int64_t* deadline_ns), (object, wait, deadline_ns),
              wait_on(thread, object, wait, deadline_ns, caller))
RINGSIDE_HOOK(void, RINGSIDE_NOTIFY, (const void* object, bool wakes_all, const AtomicWait& wait),
              (object, wakes_all, wait), notify_waiters(thread, object, wakes_all, wait, caller))
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
