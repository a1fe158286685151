#pragma once

#include <chrono>

#include "record/region.hpp"

namespace ringside::record {

/// The recorder's side of the region, which goes away with the last process that has it.
class SharedRegion {
 public:
  /// Throws std::system_error.
  SharedRegion();
  SharedRegion(const SharedRegion&) = delete;
  SharedRegion& operator=(const SharedRegion&) = delete;
  ~SharedRegion();

  [[nodiscard]] int identifier() const noexcept { return identifier_; }
  Region& operator*() const noexcept { return *region_; }
  Region* operator->() const noexcept { return region_; }

  /// Returns early when a writer has asked since `wake_ups` was read, or at a signal.
  void sleep(std::uint32_t wake_ups, std::chrono::nanoseconds limit) const noexcept;
  [[nodiscard]] std::uint64_t other_processes() const noexcept;

 private:
  int identifier_;
  Region* region_;
};

}  // namespace ringside::record
