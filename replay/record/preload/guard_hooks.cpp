// The guards of function-local statics, and pthread_once. A thread that finds another initialising is blocked on it.
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include "interpose/unobserved.hpp"
#include "record/preload/events.hpp"
#include "record/preload/real.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __cxa_get_globals();

namespace {

using namespace ringside::preload;
using Guard = std::atomic<int>;

// The ABI defines the guard's first byte. libstdc++ and libc++ both set a bit of the second during initialisation.
constexpr int kDone = 1;
constexpr int kPending = 1 << 8;
constexpr int kWaitedFor = 1 << 16;

int acquire_alone(Guard* guard) {
  const ringside::interpose::Unobserved unobserved;
  for (;;) {
    int seen = 0;
    if (guard->compare_exchange_strong(seen, kPending)) return 1;
    if ((seen & kDone) != 0) return 0;
    if (guard->compare_exchange_strong(seen, kPending | kWaitedFor))
      RINGSIDE_REAL(syscall)(SYS_futex, guard, FUTEX_WAIT, kPending | kWaitedFor, nullptr);
  }
}

template <int kOutcome>
void end_alone(Guard* guard) {
  if ((guard->exchange(kOutcome) & kWaitedFor) != 0) RINGSIDE_REAL(syscall)(SYS_futex, guard, FUTEX_WAKE, INT_MAX);
}

/// The real guard functions. A C program may load C++ code later, and its runtime cannot be looked up from here. The
/// defaults cover that case, and follow libstdc++'s protocol.
struct Runtime {
  int (*acquire)(Guard*) = acquire_alone;
  void (*release)(Guard*) = end_alone<kDone>;
  void (*abort)(Guard*) = end_alone<0>;
};
constinit Runtime runtime;

// A failed dlsym leaves an error for dlerror(), so look up only if a loaded library is sure to have these functions.
[[gnu::constructor]] void find_runtime() noexcept {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(__cxa_get_globals), &found) != 0 ||
      found.dlfo_link_map->l_name[0] == '\0')
    return;
  const Runtime next{reinterpret_cast<int (*)(Guard*)>(dlsym(RTLD_NEXT, "__cxa_guard_acquire")),
                     reinterpret_cast<void (*)(Guard*)>(dlsym(RTLD_NEXT, "__cxa_guard_release")),
                     reinterpret_cast<void (*)(Guard*)>(dlsym(RTLD_NEXT, "__cxa_guard_abort"))};
  if (next.acquire != nullptr && next.release != nullptr && next.abort != nullptr) runtime = next;
}

// The table is keyed by the guard's second word, since the first may be in the table as a futex.
std::atomic<std::uint32_t>* initialiser_of(const Guard* guard) noexcept {
  return attach() == nullptr ? nullptr : table_entry(guard + 1, true);
}

/// Which thread runs a pthread_once routine. Every std::promise has a once flag, too many for the table of objects. So
/// they share slots, each holding an address hash and a thread id. A collision only loses a `block` event.
struct Once {
  explicit Once(const pthread_once_t* control) noexcept
      : hash(reinterpret_cast<std::uintptr_t>(control) * 0x9E37'79B9'7F4A'7C15 >> 32),
        slot(this_process().initialisers[hash % this_process().initialisers.size()]) {}

  [[nodiscard]] std::uint32_t initialiser() const noexcept {
    const std::uint64_t found = slot.load(std::memory_order_relaxed);
    return found >> 32 == hash ? static_cast<std::uint32_t>(found) : 0;
  }

  std::uint64_t hash;
  std::atomic<std::uint64_t>& slot;
};

/// Distinguishes waits on different guards of one initialising thread. It is never zero, which stands for a join.
std::uint8_t tag_of(const void* guard) noexcept {
  return static_cast<std::uint8_t>(1 + reinterpret_cast<std::uintptr_t>(guard) / 4 % 251);
}

/// No hook sees an initialiser throw or be cancelled. So the next initialiser reports that it inherits the waiters.
void take_over(const void* guard, std::uint32_t earlier_initialiser) noexcept {
  if (earlier_initialiser == 0) return;
  if (const ThreadLog::WriteGuard log; log) {
    log->define(ringside::record::Definition::take_over, earlier_initialiser, ringside::raw(ThreadLog::now()), 0,
                tag_of(guard));
  }
}

struct OnceCall {
  const pthread_once_t* control;
  void (*routine)();
  bool is_blocked;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local OnceCall once_call{};

void run_once() {
  const OnceCall call = once_call;
  const Once once(call.control);
  // This thread was waiting for another, whose routine threw or was cancelled.
  if (call.is_blocked) unblock();
  take_over(call.control, once.initialiser());
  once.slot.store(once.hash << 32 | ThreadLog::calling_thread(), std::memory_order_relaxed);
  call.routine();
  // Clear the slot: ThreadSanitizer's pthread_once marks completion with the bit that means "running" in glibc.
  once.slot.store(0, std::memory_order_relaxed);
}

}  // namespace

RINGSIDE_HOOK int pthread_once(pthread_once_t* control, void (*routine)()) {
  const int state = __atomic_load_n(control, __ATOMIC_RELAXED);
  if ((state & ringside::interpose::kOnceDone) != 0 || process.load(std::memory_order_acquire) == nullptr)
    return RINGSIDE_REAL(pthread_once)(control, routine);
  const std::uint32_t initialiser = (state & ringside::interpose::kOnceRunning) != 0 ? Once(control).initialiser() : 0;
  const bool is_blocked = initialiser != 0 && block_on(initialiser, RINGSIDE_CALLER, tag_of(control));
  // A signal handler may call pthread_once between here and run_once(), so each call restores the previous `once_call`.
  const OnceCall interrupted = std::exchange(once_call, {control, routine, is_blocked});
  const int result = RINGSIDE_REAL(pthread_once)(control, run_once);
  once_call = interrupted;
  if (is_blocked) unblock();
  return result;
}

RINGSIDE_HOOK int __cxa_guard_acquire(Guard* guard) {
  std::atomic<std::uint32_t>* const initialiser = initialiser_of(guard);
  const bool is_blocked =
      initialiser != nullptr && (*guard & 0xFF00) != 0 && block_on(*initialiser, RINGSIDE_CALLER, tag_of(guard));
  const int must_initialise = runtime.acquire(guard);
  if (is_blocked) unblock();
  if (initialiser == nullptr || must_initialise == 0) return must_initialise;
  take_over(guard, *initialiser);
  if (const ThreadLog::WriteGuard log; log) *initialiser = log->thread();
  return must_initialise;
}

RINGSIDE_HOOK void __cxa_guard_release(Guard* guard) noexcept { runtime.release(guard); }
RINGSIDE_HOOK void __cxa_guard_abort(Guard* guard) noexcept { runtime.abort(guard); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
