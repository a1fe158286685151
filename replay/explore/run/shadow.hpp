// Who last touched each eight bytes, for finding races: two accesses from different threads, one of them a write and
// one of them plain, with neither happening before the other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "explore/model/graph.hpp"
#include "explore/run/address_space.hpp"

namespace ringside::explorer {

/// Reads come before writes, and an atomic write before the plain ones. The predicates below rely on that.
enum class Touch : std::uint8_t { atomic_read, read, atomic_write, write, free };

constexpr bool is_atomic(Touch touch) { return touch == Touch::atomic_read || touch == Touch::atomic_write; }
/// Whether it is a plain write or a free, which conflicts with an access of any kind.
constexpr bool is_plain_change(Touch touch) { return touch >= Touch::write; }
constexpr bool changes_memory(Touch touch) { return touch >= Touch::atomic_write; }
constexpr bool either_changes_memory(Touch one, Touch other) { return changes_memory(std::max(one, other)); }

struct Access {
  ThreadNumber thread = 0;
  Touch touch{};
  std::int16_t index = 0;  ///< In its thread: of its own event if it is atomic, else of the thread's next event.
  TraceId trace = 0;
};

class Shadow {
 public:
  static constexpr Address kGranule = 8;

  void clear();

  /// Returns an earlier access that this one races with, or a free that it follows, or null. `view` is what happens
  /// before it. A plain write ends the atomic locations that it covers.
  const Access* record(Range range, Access access, const View& view);
  /// Notes that the memory was used, and nothing else.
  void note(Range range);

  /// The atomic location that starts at the address, or kNone; the caller may set it.
  LocationId& location_at(Address address, std::uint8_t size);
  /// Whether a live atomic location covers part of the range without being that range.
  [[nodiscard]] bool has_other_size(Address address, std::uint8_t size);

  /// The granules used in this execution.
  [[nodiscard]] std::span<const Address> granules() const { return granules_; }

 private:
  static constexpr std::int32_t kEnd = -1;

  struct Cell {
    Address granule = 0;
    std::uint32_t epoch = 0;
    std::int32_t accesses = kEnd;
    std::int32_t atomics = kEnd;
  };

  struct AccessEntry {
    Access access;
    std::int32_t next;
    std::uint8_t bytes;
  };

  struct AtomicEntry {
    LocationId location;
    std::int32_t next;
    std::uint8_t bytes;
    std::uint8_t size;
  };

  Cell& cell_for(Address granule);
  void grow();
  const Access* record_in(Cell& cell, std::uint8_t bytes, Access access, const View& view);

  // A cell counts only while its epoch is the current one, so that clearing is free.
  std::vector<Cell> cells_ = std::vector<Cell>(1024);
  std::size_t mask_ = 1023;
  std::uint32_t epoch_ = 1;
  std::vector<Address> granules_;
  std::vector<AccessEntry> accesses_;
  std::vector<AtomicEntry> atomics_;
};

}  // namespace ringside::explorer
