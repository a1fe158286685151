// ThreadSanitizer's annotations, which programs and libraries call explicitly.
#include "hunt/runtime/entry/plain_access.hpp"
#include "interpose/sanitizer_interface.hpp"

using namespace ringside::hunt;
using ringside::interpose::AnnotatedLock;

namespace {

void ignore(int change) noexcept {
  if (Task* const self = observed()) self->observer->ignoring += change;
}

void ignore_order(int change) noexcept {
  if (Task* const self = observed()) self->observer->ignoring_order += change;
}

void accept_races(const volatile void* address, std::size_t size) noexcept {
  if (observed() != nullptr) accept_races_on(address_of(address), size);
}

/// Readers release to the lock's second byte, from which only writers acquire.
void annotate_lock(const volatile void* lock, bool is_for_reading) noexcept {
  acquire(lock);
  if (!is_for_reading) acquire(static_cast<const volatile char*>(lock) + 1);
}

void annotate_unlock(const volatile void* lock, bool is_for_reading) noexcept {
  release(static_cast<const volatile char*>(lock) + (is_for_reading ? 1 : 0));
}

}  // namespace

// Annotations that do nothing here. On x86-64 a function may declare fewer parameters than its caller passes.
#define RINGSIDE_NEEDLESS(name) \
  RINGSIDE_HOOK long name() { return 0; }
RINGSIDE_EACH_NEEDLESS_ANNOTATION(RINGSIDE_NEEDLESS)  // NOLINT(readability-identifier-naming)

#pragma GCC visibility push(default)
extern "C" {
// clang-format off
void __tsan_acquire(void* object) { acquire(object); }
void __tsan_release(void* object) { release(object); }
void __tsan_ignore_thread_begin() { ignore(1); }
void __tsan_ignore_thread_end() { ignore(-1); }
void __tsan_external_read(void* object, void*, void*) { access_plainly(object, 1, Touch::read, RINGSIDE_CALLER); }
void __tsan_external_write(void* object, void*, void*) { access_plainly(object, 1, Touch::write, RINGSIDE_CALLER); }

// The code inside an annotated mutex is not checked for races. Only the annotations order its critical sections.
void __tsan_mutex_pre_lock(void*, unsigned) { ignore(1); }
void __tsan_mutex_post_lock(void* mutex, unsigned flags, int) {
  ignore(-1);
  if ((flags & AnnotatedLock::kHasFailed) == 0) annotate_lock(mutex, (flags & AnnotatedLock::kForReading) != 0);
}
int __tsan_mutex_pre_unlock(void* mutex, unsigned flags) {
  return annotate_unlock(mutex, (flags & AnnotatedLock::kForReading) != 0), ignore(1), 0;
}
void __tsan_mutex_post_unlock(void*, unsigned) { ignore(-1); }
void __tsan_mutex_pre_signal(void*, unsigned) { ignore(1); }
void __tsan_mutex_post_signal(void*, unsigned) { ignore(-1); }
void __tsan_mutex_pre_divert(void*, unsigned) { ignore(-1); }
void __tsan_mutex_post_divert(void*, unsigned) { ignore(1); }

// A fiber counts as part of the thread that runs it. A fiber that moves to another thread takes its vector clock along.
void* __tsan_get_current_fiber() { return current; }
void* __tsan_create_fiber(unsigned) { return arena::allocate(1); }
void __tsan_switch_to_fiber(void* fiber, unsigned) {
  Task* const self = observed();
  if (self == nullptr) return;
  if (const void* const left = std::exchange(self->observer->fiber, fiber)) release(left);
  acquire(fiber);
}

void AnnotateHappensBefore(const char*, int, const volatile void* object) { release(object); }
void AnnotateHappensAfter(const char*, int, const volatile void* object) { acquire(object); }
void WTFAnnotateHappensBefore(const char*, int, const volatile void* object) { release(object); }
void WTFAnnotateHappensAfter(const char*, int, const volatile void* object) { acquire(object); }
void AnnotateRWLockReleased(const char*, int, const volatile void* lock, long writes) { annotate_unlock(lock, writes == 0); }
void AnnotateRWLockAcquired(const char*, int, const volatile void* lock, long writes) { annotate_lock(lock, writes == 0); }
void AnnotateIgnoreReadsBegin(const char*, int) { ignore(1); }
void AnnotateIgnoreReadsEnd(const char*, int) { ignore(-1); }
void AnnotateIgnoreWritesBegin(const char*, int) { ignore(1); }
void AnnotateIgnoreWritesEnd(const char*, int) { ignore(-1); }
void AnnotateIgnoreSyncBegin(const char*, int) { ignore_order(1); }
void AnnotateIgnoreSyncEnd(const char*, int) { ignore_order(-1); }
void AnnotateBenignRace(const char*, int, const volatile void* address, const char*) { accept_races(address, 1); }
void AnnotateBenignRaceSized(const char*, int, const volatile void* address, std::size_t size, const char*) { accept_races(address, size); }
void WTFAnnotateBenignRaceSized(const char*, int, const volatile void* address, std::size_t size, const char*) { accept_races(address, size); }
const char* ThreadSanitizerQuery(const char*) { return "0"; }
double ValgrindSlowdown() { return 1; }
// clang-format on
}
#pragma GCC visibility pop
