#include "record/shared_region.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <random>

#include <ringside/clock.hpp>
#include <ringside/detail/counter_choice.hpp>

namespace ringside::record {

SharedRegion::SharedRegion() {
  region_->version = Region::kVersion;
  region_->uses_counter = detail::uses_counter();
  region_->ticks_a_ns = static_cast<double>(machine_clock().frequency()) / 1e9;
  region_->salt = std::random_device()();
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  for (LaneControl& control : region_->controls) pthread_mutex_init(&control.owner, &attributes);
  pthread_mutex_init(&region_->recorder, &attributes);
  pthread_mutex_lock(&region_->recorder);
}

SharedRegion::~SharedRegion() {
  region_->is_closed = true;
  pthread_mutex_unlock(&region_->recorder);
}

void SharedRegion::sleep(std::uint32_t wake_ups, std::chrono::nanoseconds limit) const noexcept {
  const timespec timeout{0, limit.count()};
  syscall(SYS_futex, &region_->wake_ups, FUTEX_WAIT, wake_ups, &timeout);
}

}  // namespace ringside::record
