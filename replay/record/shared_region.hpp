#pragma once

#include <chrono>

#include "launch/shared_memory.hpp"
#include "record/region.hpp"

namespace ringside::record {

/// The recorder's side of the region. The memory is freed when the last process detaches.
class SharedRegion {
 public:
  /// Throws std::system_error.
  SharedRegion();
  SharedRegion(const SharedRegion&) = delete;
  SharedRegion& operator=(const SharedRegion&) = delete;
  ~SharedRegion();

  [[nodiscard]] int identifier() const noexcept { return memory_.identifier(); }
  Region& operator*() const noexcept { return *region_; }
  Region* operator->() const noexcept { return region_; }

  /// Returns early at a signal, or if a writer has requested a wake-up since `wake_ups` was read.
  void sleep(std::uint32_t wake_ups, std::chrono::nanoseconds limit) const noexcept;
  [[nodiscard]] std::uint64_t other_processes() const noexcept { return memory_.other_processes(); }

 private:
  launch::SharedMemory memory_{sizeof(Region)};
  Region* region_ = static_cast<Region*>(memory_.address());
};

}  // namespace ringside::record
