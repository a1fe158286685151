#pragma once

#include <link.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "record/region.hpp"

namespace ringside::preload {

/// What a forked child must not inherit. The kernel zeroes it there, however the fork was made.
struct ProcessState {
  static constexpr std::size_t kGenerations = 4;

  struct Object {
    std::atomic<const void*> address;
    std::atomic<std::uint32_t> number;
  };

  /// Locks or conditions whose numbers are 4,096 apart share one, which costs only a stack or some precision.
  struct Queue {
    std::atomic<std::uint32_t> waiters;
    std::atomic<std::uint32_t> woken;  ///< Of a condition's waiters.
    std::atomic<Ticks> stirred;        ///< A lock's last release that had a waiter, or a condition's last such notify.
  };

  Queue& lock_queue(std::uint32_t number) noexcept { return queues[0][number % queues[0].size()]; }
  Queue& condition_queue(std::uint32_t number) noexcept { return queues[1][number % queues[1].size()]; }

  std::atomic<std::uint32_t> epoch;  ///< Differs between any two processes of a recording; zero until it is needed.
  /// The ids that the first thread had in the parent and further back, or zeros.
  std::array<std::atomic<std::uint32_t>, kGenerations> forked_by;
  std::atomic<bool> has_inherited_rwlocks;  ///< The first thread held one when it forked.
  /// Who runs the routine of a pthread_once. See guard_hooks.cpp.
  alignas(64) std::array<std::atomic<std::uint64_t>, 1024> initialisers;
  alignas(64) std::array<Object, 1 << 20> objects;
  std::array<std::array<Queue, 4096>, 2> queues;
  /// Of all locks. While it is zero, a release is spared the cache miss on its queue.
  alignas(64) std::atomic<std::uint32_t> lock_waiters;
};

/// What is known of code, which holds in a forked child too. call_site.cpp says what it means.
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
/// The process that loaded this program. It is another after a fork.
extern constinit std::uint32_t first_process;
/// Whether the address is in the region or the recorder's tables.
[[nodiscard]] bool is_recorders(std::uintptr_t address) noexcept;

/// The parts of the path of a program or library. Only a relative one needs a system call.
std::array<const char*, 3> path_of(const link_map& module) noexcept;

/// Locks a robust mutex that is free, or whose owner has died.
bool try_inherit(pthread_mutex_t& mutex) noexcept;
[[nodiscard]] bool is_recorder_listening() noexcept;

}  // namespace ringside::preload
