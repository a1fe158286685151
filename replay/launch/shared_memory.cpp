#include "launch/shared_memory.hpp"

#include <sys/mman.h>
#include <sys/shm.h>

#include <system_error>

#include <fmt/format.h>

namespace ringside::launch {

SharedMemory::SharedMemory(std::size_t bytes)
    : identifier_(shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600)),
      address_(identifier_ < 0 ? MAP_FAILED : shmat(identifier_, nullptr, 0)) {
  const int error = errno;
  // Mark it for removal now. Linux still lets other processes attach it.
  shmctl(identifier_, IPC_RMID, nullptr);
  if (address_ == MAP_FAILED) {
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot map {} MB of address space as System V shared memory", bytes >> 20));
  }
}

SharedMemory::~SharedMemory() { shmdt(address_); }

std::uint64_t SharedMemory::other_processes() const noexcept {
  shmid_ds status{};
  return shmctl(identifier_, IPC_STAT, &status) == 0 ? status.shm_nattch - 1 : 0;
}

}  // namespace ringside::launch
