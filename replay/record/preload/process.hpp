#pragma once

#include <link.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "record/region.hpp"

namespace ringside::preload {

/// State that a forked child must not inherit. MADV_WIPEONFORK zeroes it in the child, however the fork was made.
struct ProcessState {
  static constexpr std::size_t kGenerations = 4;

  struct Object {
    std::atomic<const void*> address;
    std::atomic<std::uint32_t> number;
  };

  /// Locks or conditions whose numbers differ by 4,096 share a Queue. That costs only an extra stack or some precision.
  struct Queue {
    std::atomic<std::uint32_t> waiters;
    std::atomic<std::uint32_t> woken;  ///< How many of a condition's waiters have been notified.
    /// When a lock was last released, or a condition last notified, while it had a waiter.
    std::atomic<Ticks> last_wake_up;
  };

  Queue& lock_queue(std::uint32_t number) noexcept { return queues[0][number % queues[0].size()]; }
  Queue& condition_queue(std::uint32_t number) noexcept { return queues[1][number % queues[1].size()]; }

  std::atomic<std::uint32_t> epoch;  ///< Differs between any two processes of a recording; zero until it is needed.
  /// The ids that this process's first thread had in its parent and earlier ancestors. Unused entries are zero.
  std::array<std::atomic<std::uint32_t>, kGenerations> forked_by;
  std::atomic<bool> has_inherited_rwlocks;  ///< The thread that forked this process held an rwlock then.
  /// Who runs the routine of a pthread_once. See guard_hooks.cpp.
  alignas(64) std::array<std::atomic<std::uint64_t>, 1024> initialisers;
  alignas(64) std::array<Object, 1 << 20> objects;
  std::array<std::array<Queue, 4096>, 2> queues;
  /// The waiters on all locks. While it is zero, a release avoids a cache miss on its Queue.
  alignas(64) std::atomic<std::uint32_t> lock_waiters;
};

/// Cached sites and stacks, which stay valid in a forked child. call_site.cpp describes the tables.
struct CodeState {
  struct Known {
    std::atomic<std::uint64_t> key;
    std::atomic<std::uint32_t> value;
  };

  std::array<Known, 1 << 18> known;
  std::array<std::array<std::atomic<std::uint64_t>, 8>, 1 << 13> recent;
  std::array<std::uint64_t, 1 << 22> stacks;
  std::atomic<std::uint64_t> stack_words;
};

/// Null until attach() has succeeded.
extern constinit record::Region* region;
extern constinit CodeState* code;
extern constinit std::atomic<ProcessState*> process;

/// Maps the region on its first call. Null when this process is not recorded, or while another thread is attaching.
ProcessState* attach() noexcept;

inline ProcessState& this_process() noexcept { return *process.load(std::memory_order_relaxed); }
/// The id of the process that executed this program. In a forked child it differs from getpid().
extern constinit std::uint32_t first_process;
/// Whether the address is in the region or the recorder's tables.
[[nodiscard]] bool is_recorders(std::uintptr_t address) noexcept;

/// The path of a program or library, as three parts to concatenate. Only a relative path needs a system call.
std::array<const char*, 3> path_of(const link_map& module) noexcept;

/// Tries to lock a robust mutex. Succeeds if it is free or its owner has died.
bool try_inherit(pthread_mutex_t& mutex) noexcept;
[[nodiscard]] bool is_recorder_listening() noexcept;

}  // namespace ringside::preload
