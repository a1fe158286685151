#include "record/shared_region.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <system_error>

#include <ringside/detail/counter_choice.hpp>

namespace ringside::record {

SharedRegion::SharedRegion()
    : identifier_(shmget(IPC_PRIVATE, sizeof(Region), IPC_CREAT | SHM_NORESERVE | 0600)),
      region_(static_cast<Region*>(identifier_ < 0 ? MAP_FAILED : shmat(identifier_, nullptr, 0))) {
  const int error = errno;
  // Linux lets others attach it even so.
  shmctl(identifier_, IPC_RMID, nullptr);
  if (region_ == MAP_FAILED) {
    throw std::system_error(error, std::generic_category(),
                            "cannot map 500 MB of address space as System V shared memory");
  }
  region_->version = Region::kVersion;
  region_->uses_counter = detail::uses_counter();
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
  shmdt(region_);
}

void SharedRegion::sleep(std::uint32_t wake_ups, std::chrono::nanoseconds limit) const noexcept {
  const timespec timeout{0, limit.count()};
  syscall(SYS_futex, &region_->wake_ups, FUTEX_WAIT, wake_ups, &timeout);
}

std::uint64_t SharedRegion::other_processes() const noexcept {
  shmid_ds status{};
  return shmctl(identifier_, IPC_STAT, &status) == 0 ? status.shm_nattch - 1 : 0;
}

}  // namespace ringside::record
