// The recent stores to an atomic variable. A lock or the like is a location too, whose one store holds its clock.
#pragma once

#include <array>

#include "hunt/protocol/schedule.hpp"
#include "hunt/runtime/memory/vector_clock.hpp"

namespace ringside::hunt {

__extension__ using Value = unsigned __int128;

struct Store {
  static constexpr std::uint64_t kNone = ~std::uint64_t{0};

  /// Whether the thread has not seen this store before.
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

  /// Then no older store may be read: this one, or a load of it, happens before.
  [[nodiscard]] bool is_known_to(const VectorClock& clock) const noexcept {
    return is_public || number <= clock.fenced_stores ||
           std::any_of(witnesses.begin(), witnesses.begin() + witness_count,
                       [&](Epoch epoch) { return clock.has(epoch); });
  }

  Value value = 0;
  VectorClock released;
  std::uint64_t number = 0;  ///< Among all atomic stores of the process.
  SimulatedTime time{};
  /// Which seq_cst operation first wrote or read it, counted from 1. No later one may read an older store.
  std::uint64_t first_seq_cst = kNone;
  std::array<Epoch, 4> witnesses{};  ///< When it was made, and when each other thread first read it.
  std::uint32_t witness_count = 0;
  bool is_update = false;  ///< Then nothing may come between it and the store that it read.
  bool is_public = true;   ///< Taken as known to all, which only leaves out stale reads that might have been.
};

struct Location {
  static constexpr std::uint32_t kHistory = 7;

  /// `age` 0 is the latest in the modification order, whose value the memory has.
  Store& at(std::uint32_t age) noexcept { return stores[(newest + kHistory - age) % kHistory]; }
  Store& latest() noexcept { return at(0); }

  /// Makes room for a store that has this many later ones. It takes over what the oldest had.
  Store& insert(std::uint32_t age) noexcept {
    newest = (newest + 1) % kHistory;
    for (std::uint32_t index = 0; index < age; ++index) std::swap(at(index), at(index + 1));
    return at(age);
  }
  /// Someone else has written it. What was released before is kept, in case that was a library's own update.
  void restart(Value value) noexcept {
    latest().value = value;
    latest().is_public = true;
  }

  std::array<Store, kHistory> stores;
  std::uint32_t newest = 0;
  std::uint8_t offset = 0;  ///< In its granule.
  std::uint8_t size = 0;
  Location* next = nullptr;
};

}  // namespace ringside::hunt
