// C11's threads. glibc implements them with internal calls to its pthread functions, which bypass the hooks. These
// definitions forward to the public pthread functions, so an interposer that compiles this file sees them.
#include <pthread.h>
#include <sched.h>
#include <threads.h>

#include <bit>
#include <cerrno>
#include <cstdint>

#define RINGSIDE_FORWARD extern "C" [[gnu::visibility("default")]]

namespace {

int c11_result(int error) noexcept {
  switch (error) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ETIMEDOUT: return thrd_timedout;
    case ENOMEM: return thrd_nomem;
    default: return thrd_error;
  }
}

pthread_mutex_t* as_pthread(mtx_t* mutex) noexcept { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* as_pthread(cnd_t* condition) noexcept { return reinterpret_cast<pthread_cond_t*>(condition); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RINGSIDE_FORWARD int thrd_create(thrd_t* handle, thrd_start_t entry, void* argument) {
  // On x86-64 an int is returned in the low half of a pointer's register, and thrd_join reads no more.
  return c11_result(pthread_create(handle, nullptr, std::bit_cast<void* (*)(void*)>(entry), argument));
}

RINGSIDE_FORWARD int thrd_join(thrd_t handle, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(handle, &returned);
  if (error == 0 && result != nullptr) *result = static_cast<int>(reinterpret_cast<std::intptr_t>(returned));
  return c11_result(error);
}

RINGSIDE_FORWARD int thrd_detach(thrd_t handle) { return c11_result(pthread_detach(handle)); }
RINGSIDE_FORWARD void thrd_exit(int result) { pthread_exit(std::bit_cast<void*>(std::intptr_t{result})); }

RINGSIDE_FORWARD int tss_create(tss_t* key, tss_dtor_t destructor) {
  return c11_result(pthread_key_create(key, destructor));
}
RINGSIDE_FORWARD int tss_set(tss_t key, void* value) { return c11_result(pthread_setspecific(key, value)); }
RINGSIDE_FORWARD void tss_delete(tss_t key) { pthread_key_delete(key); }

RINGSIDE_FORWARD int thrd_sleep(const timespec* length, timespec* left) {
  const int error = clock_nanosleep(CLOCK_REALTIME, 0, length, left);
  return error == 0 ? 0 : error == EINTR ? -1 : -2;
}

RINGSIDE_FORWARD void thrd_yield() { sched_yield(); }
RINGSIDE_FORWARD void call_once(once_flag* flag, void (*routine)()) { pthread_once(&flag->__data, routine); }

RINGSIDE_FORWARD void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(as_pthread(mutex)); }
RINGSIDE_FORWARD int mtx_lock(mtx_t* mutex) { return c11_result(pthread_mutex_lock(as_pthread(mutex))); }
RINGSIDE_FORWARD int mtx_trylock(mtx_t* mutex) { return c11_result(pthread_mutex_trylock(as_pthread(mutex))); }
RINGSIDE_FORWARD int mtx_unlock(mtx_t* mutex) { return c11_result(pthread_mutex_unlock(as_pthread(mutex))); }
RINGSIDE_FORWARD int mtx_timedlock(mtx_t* mutex, const timespec* end) {
  return c11_result(pthread_mutex_timedlock(as_pthread(mutex), end));
}

RINGSIDE_FORWARD void cnd_destroy(cnd_t* condition) { pthread_cond_destroy(as_pthread(condition)); }
RINGSIDE_FORWARD int cnd_signal(cnd_t* condition) { return c11_result(pthread_cond_signal(as_pthread(condition))); }
RINGSIDE_FORWARD int cnd_broadcast(cnd_t* condition) {
  return c11_result(pthread_cond_broadcast(as_pthread(condition)));
}
RINGSIDE_FORWARD int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return c11_result(pthread_cond_wait(as_pthread(condition), as_pthread(mutex)));
}
RINGSIDE_FORWARD int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* end) {
  return c11_result(pthread_cond_timedwait(as_pthread(condition), as_pthread(mutex), end));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
