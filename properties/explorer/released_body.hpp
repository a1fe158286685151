// A body whose operations the first release modelled with different events, or did not model. That release wrote
// fixtures/schedules/waits-1.schedule for it.
#pragma once

#include <emmintrin.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include <ringside/explore.hpp>

namespace ringside::scenarios {

struct ReleasedBody {
  static void* wake_the_waiter(void* argument) {
    ReleasedBody& self = *static_cast<ReleasedBody*>(argument);
    pthread_rwlock_rdlock(&self.rwlock), pthread_rwlock_unlock(&self.rwlock);
    syscall(SYS_futex, &self.futex_word, FUTEX_WAKE, 2);
    sem_post(&self.semaphore);
    pthread_mutex_lock(&self.mutex);
    self.is_set = true;
    pthread_mutex_unlock(&self.mutex);
    pthread_cond_signal(&self.condition);
    return nullptr;
  }

  void run() {
    pthread_t other{};
    sem_init(&semaphore, 0, 0);
    pthread_create(&other, nullptr, wake_the_waiter, this);
    wide.store({1, 2, 3});
    _mm_mfence();
    static_cast<void>(sched_getcpu());
    pthread_mutex_lock(&mutex);
    const bool must_wait = !is_set;
    while (!is_set) pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock);
    pthread_join(other, nullptr);
    int posts = 0;
    sem_getvalue(&semaphore, &posts);
    require(!must_wait || posts != 1, "it never waits");
  }

  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
  sem_t semaphore{};
  std::atomic<std::array<long, 3>> wide{};
  int futex_word = 0;
  bool is_set = false;
};

}  // namespace ringside::scenarios
