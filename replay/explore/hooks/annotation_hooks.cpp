// ThreadSanitizer's annotations. They are weak, since some programs bring empty ones of their own.
#include "explore/hooks/hook.hpp"
#include "explore/run/execution.hpp"
#include "interpose/sanitizer_interface.hpp"

using namespace ringside::explorer;

namespace {

void ignore(int reads, int writes) {
  Thread* const thread = body_thread();
  if (thread == nullptr) return;
  thread->ignored_reads += reads;
  thread->ignored_writes += writes;
  Runtime::current().races().note_annotation();
}

void mark_benign(const volatile void* object, std::size_t size) {
  const bool is_in_body =
      body_thread() != nullptr && Runtime::current().memory().heap().is_transient(address_of(object));
  const InsideExplorer inside;
  Execution::instance().runtime().races().mark_benign(range_of(object, size), is_in_body);
}

Thread* thread_outside_a_probe() {
  Thread* const thread = body_thread();
  return thread != nullptr && !Runtime::current().loops().is_active() ? thread : nullptr;
}

void annotate_release(const volatile void* name) {
  Thread* const thread = thread_outside_a_probe();
  const InsideExplorer inside;
  if (thread != nullptr) Runtime::current().memory().annotated_order().release(thread->number, address_of(name));
}

void annotate_acquire(const volatile void* name, Address caller) {
  Thread* const thread = thread_outside_a_probe();
  const InsideExplorer inside;
  if (thread != nullptr && Runtime::current().memory().annotated_order().acquire(thread->number, address_of(name))) {
    Runtime::current().warn(*thread, caller, Warning::Kind::let_pass,
                            "an annotation is trusted for an order that the memory model does not give; it is");
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming,
// readability-named-parameter)
#define RINGSIDE_ANNOTATION extern "C" [[gnu::weak]]
// On x86-64 a function may take fewer arguments than it is given.
#define RINGSIDE_NEEDLESS(name) \
  RINGSIDE_ANNOTATION long name() { return 0; }

// clang-format off
RINGSIDE_ANNOTATION void AnnotateIgnoreReadsBegin(const char*, int) { ignore(1, 0); }
RINGSIDE_ANNOTATION void AnnotateIgnoreReadsEnd(const char*, int) { ignore(-1, 0); }
RINGSIDE_ANNOTATION void AnnotateIgnoreWritesBegin(const char*, int) { ignore(0, 1); }
RINGSIDE_ANNOTATION void AnnotateIgnoreWritesEnd(const char*, int) { ignore(0, -1); }
RINGSIDE_ANNOTATION void __tsan_ignore_thread_begin() { ignore(1, 1); }
RINGSIDE_ANNOTATION void __tsan_ignore_thread_end() { ignore(-1, -1); }

RINGSIDE_ANNOTATION void AnnotateBenignRace(const char*, int, const volatile void* byte, const char*) { mark_benign(byte, 1); }
RINGSIDE_ANNOTATION void AnnotateBenignRaceSized(const char*, int, const volatile void* object, std::size_t size,
                                                 const char*) { mark_benign(object, size); }

RINGSIDE_ANNOTATION void __tsan_release(void* name) { annotate_release(name); }
RINGSIDE_ANNOTATION void __tsan_acquire(void* name) { annotate_acquire(name, RINGSIDE_CALLER()); }
RINGSIDE_ANNOTATION void AnnotateHappensBefore(const char*, int, const volatile void* name) { annotate_release(name); }
RINGSIDE_ANNOTATION void AnnotateHappensAfter(const char*, int, const volatile void* name) {
  annotate_acquire(name, RINGSIDE_CALLER());
}

RINGSIDE_ANNOTATION void __tsan_switch_to_fiber(void*, unsigned) {
  if (Thread* const thread = body_thread()) refuse(*thread, "a switch between fibers");
}
RINGSIDE_ANNOTATION const char* ThreadSanitizerQuery(const char*) { return "0"; }
RINGSIDE_ANNOTATION double ValgrindSlowdown() { return 1; }

// These describe a lock that is made of atomics. The explorer checks the atomics themselves.
RINGSIDE_NEEDLESS(__tsan_mutex_pre_lock) RINGSIDE_NEEDLESS(__tsan_mutex_post_lock)
RINGSIDE_NEEDLESS(__tsan_mutex_pre_unlock) RINGSIDE_NEEDLESS(__tsan_mutex_post_unlock)
RINGSIDE_NEEDLESS(__tsan_mutex_pre_signal) RINGSIDE_NEEDLESS(__tsan_mutex_post_signal)
RINGSIDE_NEEDLESS(__tsan_mutex_pre_divert) RINGSIDE_NEEDLESS(__tsan_mutex_post_divert)
RINGSIDE_NEEDLESS(AnnotateRWLockAcquired) RINGSIDE_NEEDLESS(AnnotateRWLockReleased)
RINGSIDE_NEEDLESS(AnnotateIgnoreSyncBegin) RINGSIDE_NEEDLESS(AnnotateIgnoreSyncEnd)

RINGSIDE_NEEDLESS(__tsan_external_read) RINGSIDE_NEEDLESS(__tsan_external_write)
RINGSIDE_NEEDLESS(__tsan_get_current_fiber) RINGSIDE_NEEDLESS(__tsan_create_fiber)
RINGSIDE_EACH_NEEDLESS_ANNOTATION(RINGSIDE_NEEDLESS)
    // clang-format on
    // NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming,
    // readability-named-parameter)
