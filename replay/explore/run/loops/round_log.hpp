// What a thread has lately done between its operations, for IdleRounds.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

/// `operations` is always how many the thread had completed by then.
struct RoundLog {
  /// A plain read, or a write to the thread's own stack.
  struct Access {
    Range range;
    std::size_t operations;
    bool writes;
  };

  /// The thread's registers and stack as it came to the head of a loop.
  struct Snapshot {
    std::size_t operations;
    std::size_t offset;  ///< In `bytes`.
    std::uint32_t clock_readings;
    std::uint64_t random_state;
  };

  static constexpr std::size_t kKeptAccesses = 64;

  void clear() {
    accesses.clear();
    access_count = 0;
    forget_snapshots();
  }
  /// Call it when the thread changes anything but its own stack.
  void forget_snapshots() {
    snapshots.clear();
    bytes.clear();
  }
  /// From 1, for the latest.
  [[nodiscard]] const Access& access_ago(std::size_t ago) const {
    return accesses[(access_count - ago) % kKeptAccesses];
  }

  /// A hook calls one of these before its operation, with the lowest address of the registers that it has saved.
  void watch_from(Address lowest) { next_state_begin = lowest; }
  /// The registers that a caller keeps lie just below the hook's frame.
  void watch_from_hook(Address frame) { watch_from(frame - 5 * sizeof(Address)); }

  Address next_state_begin = 0;
  Range state;                   ///< Those registers and the stack above them, at the pending operation; else empty.
  std::vector<Access> accesses;  ///< A ring, once it is full.
  std::size_t access_count = 0;
  std::vector<Snapshot> snapshots;
  std::string bytes;
};

}  // namespace ringside::explorer
