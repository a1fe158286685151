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
enum class Touch : std::uint8_t {
  use,  ///< Of a lock, condition variable, semaphore or barrier, by one of its own functions.
  atomic_read,
  read,
  atomic_write,
  write,
  allocate,
  destroy,  ///< Of such an object.
  free,
  leave_scope,
};

constexpr bool is_atomic(Touch touch) { return touch <= Touch::atomic_read || touch == Touch::atomic_write; }
/// Whether it conflicts with an access of any kind.
constexpr bool is_plain_change(Touch touch) { return touch >= Touch::write; }
constexpr bool ends_a_life(Touch touch) { return touch >= Touch::destroy; }
constexpr bool changes_memory(Touch touch) { return touch >= Touch::atomic_write; }
constexpr bool either_changes_memory(Touch one, Touch other) { return changes_memory(std::max(one, other)); }

struct Access {
  /// Whether the access is an event of the graph. A race between two events is no failure if one of them accepts it.
  enum class Standing : std::uint8_t { no_event, event, accepting_event };

  Access() = default;
  Access(ThreadNumber by, Touch how, Standing as, std::int16_t at, TraceId traced)
      : thread(by), touch(how), standing(as), index(at), trace(traced) {}

  ThreadNumber thread = 0;
  Touch touch : 4 {};
  Standing standing : 4 {};
  std::int16_t index = 0;  ///< In its thread: of its own event if it is one, else of the thread's next event.
  TraceId trace = 0;
};

class Shadow {
 public:
  static constexpr Address kGranule = 8;

  /// The lengths of the lists, which only grow within an execution.
  struct Mark {
    std::size_t granules;
    std::size_t accesses;
    std::size_t atomics;
    std::size_t locations;
    std::size_t overwritten;
    std::size_t ended;
    std::uint16_t number;
  };

  static constexpr Address granule_of(Address address) { return address & ~(kGranule - 1); }

  /// A bit for each byte of the granule that is in the range.
  static constexpr std::uint8_t bytes_in(Address granule, Range range) {
    const Address first = std::max(granule, range.begin) - granule;
    const Address last = std::min(granule + kGranule, range.end) - granule;
    return static_cast<std::uint8_t>((1U << last) - (1U << first));
  }

  void clear();
  /// From here on, changes are logged so that rewind() can undo them. A mark lasts until an earlier one is rewound to.
  Mark mark();
  void rewind(const Mark& mark);

  /// Returns an earlier access that this one races with, or null. `view` is what happens before it. A plain write ends
  /// the atomic locations that it touches.
  const Access* record(Range range, Access access, const View& view);
  /// Notes that the memory was used, and nothing else.
  void note(Range range);
  /// Forgets the memory's accesses, at the end of its lifetime. Returns one of another thread that is not ordered
  /// before that end, or null. To be ordered, an event must be in `after_events`, and any other access in
  /// `after_others`.
  const Access* forget(Range range, ThreadNumber thread, const View& after_events, const View& after_others);
  /// An access to the range that passes the test, and that no later one has replaced, or null.
  template <typename Test>
  [[nodiscard]] const Access* find(Range range, Test test) {
    for (Address granule = granule_of(range.begin); granule < range.end; granule += kGranule) {
      for (std::int32_t place = accesses_at(granule); place != kEnd; place = accesses_[place].next) {
        if ((accesses_[place].bytes & bytes_in(granule, range)) != 0 && test(accesses_[place].access))
          return &accesses_[place].access;
      }
    }
    return nullptr;
  }
  [[nodiscard]] const Access* last_write(Address address) {
    return find({address, address + 1}, [](Access access) { return changes_memory(access.touch); });
  }

  /// The live atomic location that is exactly these bytes, or kNone. A model word has size 0.
  [[nodiscard]] LocationId location_at(Address address, std::uint16_t size);
  /// Locations are added in the order of their ids. Returns false if a live one overlaps the new one.
  bool add_location(Address address, std::uint16_t size);
  [[nodiscard]] bool is_live(LocationId location) const { return locations_[location].is_live; }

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
    std::uint16_t logged_at;  ///< The mark for which its old contents are already in the undo log.
  };

  struct AtomicEntry {
    Address granule;
    LocationId location;
    std::int32_t next;
    std::uint8_t bytes;
  };

  struct Extent {
    Address address;
    std::uint16_t size;
    bool is_live;
  };

  /// The granule's cell, or the free one where it would go.
  Cell& probe(Address granule);
  Cell& cell_for(Address granule);
  [[nodiscard]] std::int32_t accesses_at(Address granule);
  void grow();
  AccessEntry& entry_to_change(std::int32_t place);
  void end_locations(const Cell& cell, std::uint8_t bytes);
  const Access* record_in(Cell& cell, std::uint8_t bytes, Access access, const View& view);

  // A cell counts only while its epoch is the current one, so that clearing is free.
  std::vector<Cell> cells_ = std::vector<Cell>(1024);
  std::size_t mask_ = 1023;
  std::uint32_t epoch_ = 1;
  std::vector<Address> granules_;
  std::vector<AccessEntry> accesses_;
  std::vector<Address> granules_of_accesses_;
  std::vector<AtomicEntry> atomics_;
  std::vector<Extent> locations_;
  // The undo log.
  std::uint16_t marks_ = 0;
  std::vector<std::pair<std::int32_t, AccessEntry>> overwritten_;
  std::vector<LocationId> ended_;
};

}  // namespace ringside::explorer
