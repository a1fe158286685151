// The recent stores to an atomic variable. A lock or semaphore is a Location too, with one store for its vector clock.
#pragma once

#include <array>

#include "hunt/protocol/schedule.hpp"
#include "hunt/runtime/memory/vector_clock.hpp"

namespace ringside::hunt {

__extension__ using Value = unsigned __int128;

struct Store {
  static constexpr std::uint64_t kNone = ~std::uint64_t{0};

  /// Records that a thread has seen this store. Returns whether it had not seen the store before.
  bool add_witness(Epoch epoch) noexcept {
    for (std::uint32_t index = 0; index < witness_count; ++index) {
      if (witnesses[index].slot == epoch.slot) return false;
    }
    if (witness_count == witnesses.size()) {
      is_public = true;
      return false;
    }
    witnesses[witness_count++] = epoch;
    return true;
  }

  /// Whether this store, or a load of it, happens before `clock`. If so, no older store may be read.
  [[nodiscard]] bool is_known_to(const VectorClock& clock) const noexcept {
    return is_public || number <= clock.fenced_stores ||
           std::any_of(witnesses.begin(), witnesses.begin() + witness_count,
                       [&](Epoch epoch) { return clock.has(epoch); });
  }

  Value value = 0;
  VectorClock released;
  std::uint64_t number = 0;  ///< Its position among all atomic stores of the process.
  SimulatedTime time{};
  /// The first seq_cst operation that wrote or read this store, counted from 1.
  /// No later seq_cst operation may read an older store.
  std::uint64_t first_seq_cst = kNone;
  std::array<Epoch, 4> witnesses{};  ///< When it was written, and when each other thread first read it.
  std::uint32_t witness_count = 0;
  bool is_update = false;  ///< A read-modify-write, so nothing may come between it and the store that it read.
  bool is_public = true;   ///< Treated as known to every thread, which only rules out some stale reads.
};

struct Location {
  static constexpr std::uint32_t kHistory = 7;

  /// `age` 0 is the latest store in the modification order. The real memory holds its value.
  Store& at(std::uint32_t age) noexcept { return stores[(newest + kHistory - age) % kHistory]; }
  Store& latest() noexcept { return at(0); }

  /// Makes room for a store that has `age` later stores. It reuses the oldest store's entry, contents included.
  Store& insert(std::uint32_t age) noexcept {
    newest = (newest + 1) % kHistory;
    for (std::uint32_t index = 0; index < age; ++index) std::swap(at(index), at(index + 1));
    return at(age);
  }
  /// Uninstrumented code has written the variable. The released clock is kept, in case the write was a library's
  /// read-modify-write, which continues the release sequence.
  void restart(Value value) noexcept {
    latest().value = value;
    latest().is_public = true;
  }

  std::array<Store, kHistory> stores;
  std::uint32_t newest = 0;
  std::uint8_t offset = 0;  ///< Within its 8-byte granule of shadow memory.
  std::uint8_t size = 0;
  Location* next = nullptr;
};

}  // namespace ringside::hunt
