// For a build with AddressSanitizer: PROGRAM [wrong]. When wrong, main can read a block that another thread has freed.
#include <pthread.h>

#include <cstdlib>

int main(int count, char** /*words*/) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static int* block = static_cast<int*>(std::calloc(1, sizeof(int)));
  pthread_t other{};
  pthread_create(
      &other, nullptr,
      [](void* unused) {
        pthread_mutex_lock(&lock), std::free(block), block = nullptr, pthread_mutex_unlock(&lock);
        return unused;
      },
      nullptr);
  pthread_mutex_lock(&lock);
  const volatile int* const seen = block;
  if (count > 1) pthread_mutex_unlock(&lock), pthread_mutex_lock(&lock);
  const int value = seen != nullptr ? *seen : 0;
  pthread_mutex_unlock(&lock);
  return pthread_join(other, nullptr) + value;
}
