#include "record/preload/process.hpp"

#include <sys/mman.h>
#include <sys/shm.h>

#include <cstdlib>

#include "interpose/unobserved.hpp"
#include "record/preload/real.hpp"

namespace ringside::preload {

constinit record::Region* region = nullptr;
constinit std::atomic<ProcessState*> process{nullptr};

ProcessState* attach() noexcept {
  static constinit std::atomic<bool> has_tried{false};
  // Acquire: pairs with the store below, which publishes `region` too.
  if (has_tried.load(std::memory_order_relaxed) || has_tried.exchange(true))
    return process.load(std::memory_order_acquire);
  const interpose::Unobserved unobserved;
  const char* const identifier = std::getenv(record::kRegionVariable);
  void* const shared = identifier == nullptr ? MAP_FAILED : shmat(std::atoi(identifier), nullptr, 0);
  if (shared == MAP_FAILED || static_cast<record::Region*>(shared)->version != record::Region::kVersion) return nullptr;
  void* const own =
      mmap(nullptr, sizeof(ProcessState), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (own == MAP_FAILED || madvise(own, sizeof(ProcessState), MADV_WIPEONFORK) != 0) return nullptr;
  // The table is touched here and there, and a core dump would fill in every page of the region.
  madvise(own, sizeof(ProcessState), MADV_NOHUGEPAGE);
  madvise(shared, sizeof(record::Region), MADV_DONTDUMP);
  region = static_cast<record::Region*>(shared);
  process.store(static_cast<ProcessState*>(own), std::memory_order_release);
  return static_cast<ProcessState*>(own);
}

bool try_inherit(pthread_mutex_t& mutex) noexcept {
  const int result = RINGSIDE_REAL(pthread_mutex_trylock)(&mutex);
  return result == 0 || (result == EOWNERDEAD && pthread_mutex_consistent(&mutex) == 0);
}

bool is_recorder_listening() noexcept {
  if (!region->is_closed.load(std::memory_order_relaxed) && try_inherit(region->recorder)) region->is_closed = true;
  return !region->is_closed.load(std::memory_order_relaxed);
}

}  // namespace ringside::preload
