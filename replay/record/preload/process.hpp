#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "record/region.hpp"

namespace ringside::preload {

/// What a forked child must not inherit. The kernel zeroes it there, however the fork was made.
struct ProcessState {
  struct Object {
    std::atomic<const void*> address;
    std::atomic<std::uint32_t> number;
  };

  std::atomic<std::uint32_t> epoch;  ///< Differs between any two processes of a recording; zero until it is needed.
  alignas(64) std::array<Object, 1 << 20> objects;
};

/// Both are null until attach() has succeeded.
extern constinit record::Region* region;
extern constinit std::atomic<ProcessState*> process;

/// Maps the region on its first call. Null when this process is not recorded, or while another thread is attaching.
ProcessState* attach() noexcept;

/// Locks a robust mutex that is free, or whose owner has died.
bool try_inherit(pthread_mutex_t& mutex) noexcept;
[[nodiscard]] bool is_recorder_listening() noexcept;

}  // namespace ringside::preload
