#pragma once

#include <pthread.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer* buffer, void (*routine)(void*), void* argument);
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer* buffer, int runs_routine);
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ringside::preload {

/// Calls `leave` however `wait` ends: by returning, by cancellation, or by a longjmp out of a signal handler. It uses
/// glibc's internal cleanup handlers, since longjmp does not run those of pthread_cleanup_push().
template <typename Wait, typename Leave>
void wait_then(Wait wait, Leave leave) {
  _pthread_cleanup_buffer buffer;
  _pthread_cleanup_push(&buffer, [](void* routine) { (*static_cast<Leave*>(routine))(); }, static_cast<void*>(&leave));
  wait();
  _pthread_cleanup_pop(&buffer, 1);
}

}  // namespace ringside::preload
