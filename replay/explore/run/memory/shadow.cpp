#include "explore/run/memory/shadow.hpp"

#include <utility>

namespace ringside::explorer {
namespace {

constexpr bool conflict(Access one, Access other) {
  using enum Access::Standing;
  if (!either_changes_memory(one.touch, other.touch) || (is_atomic(one.touch) && is_atomic(other.touch))) return false;
  if (one.standing == no_event || other.standing == no_event) return true;
  return one.standing != accepting_event && other.standing != accepting_event;
}

}  // namespace

void Shadow::clear() {
  if (++epoch_ == 0) {
    cells_.assign(cells_.size(), {});
    epoch_ = 1;
  }
  granules_.clear();
  accesses_.clear();
  granules_of_accesses_.clear();
  atomics_.clear();
  locations_.clear();
  marks_ = 0;
  overwritten_.clear();
  ended_.clear();
}

[[gnu::always_inline]] inline Shadow::Cell& Shadow::probe(Address granule) {
  // The granules of a cache line get neighbouring cells, since they tend to be used together.
  for (std::size_t place = ((granule >> 6) * 0x9E37'79B9'7F4A'7C15 >> 36) + (granule >> 3 & 7);; ++place) {
    Cell& cell = cells_[place & mask_];
    if (cell.epoch != epoch_ || cell.granule == granule) return cell;
  }
}

[[gnu::always_inline]] inline Shadow::Cell& Shadow::cell_for(Address granule) {
  Cell* cell = &probe(granule);
  if (cell->epoch == epoch_) return *cell;
  if (granules_.size() * 2 > mask_) {
    grow();
    cell = &probe(granule);
  }
  granules_.push_back(granule);
  return *cell = {granule, epoch_};
}

// Reinserts the cells in their original order: under linear probing, rewind() can remove them only in reverse order of
// insertion.
[[gnu::noinline]] void Shadow::grow() {
  std::vector<Cell> used;
  used.reserve(granules_.size());
  for (const Address granule : granules_) used.push_back(probe(granule));
  mask_ = mask_ * 4 + 3;
  cells_.assign(mask_ + 1, {});
  for (const Cell& cell : used) probe(cell.granule) = cell;
}

Shadow::Mark Shadow::mark() {
  return {granules_.size(),    accesses_.size(), atomics_.size(), locations_.size(),
          overwritten_.size(), ended_.size(),    ++marks_};
}

void Shadow::rewind(const Mark& mark) {
  for (; overwritten_.size() != mark.overwritten; overwritten_.pop_back())
    accesses_[overwritten_.back().first] = overwritten_.back().second;
  for (; ended_.size() != mark.ended; ended_.pop_back()) locations_[ended_.back()].is_live = true;
  for (; accesses_.size() != mark.accesses; accesses_.pop_back(), granules_of_accesses_.pop_back())
    probe(granules_of_accesses_.back()).accesses = accesses_.back().next;
  for (; atomics_.size() != mark.atomics; atomics_.pop_back())
    probe(atomics_.back().granule).atomics = atomics_.back().next;
  for (; granules_.size() != mark.granules; granules_.pop_back()) probe(granules_.back()).epoch = 0;
  locations_.resize(mark.locations);
  marks_ = mark.number;
}

[[gnu::always_inline]] inline Shadow::AccessEntry& Shadow::entry_to_change(std::int32_t place) {
  AccessEntry& entry = accesses_[place];
  if (entry.logged_at != marks_) {
    overwritten_.emplace_back(place, entry);
    entry.logged_at = marks_;
  }
  return entry;
}

[[gnu::always_inline]] inline void Shadow::end_locations(const Cell& cell, std::uint8_t bytes) {
  for (std::int32_t place = cell.atomics; place != kEnd; place = atomics_[place].next) {
    const LocationId location = atomics_[place].location;
    if ((atomics_[place].bytes & bytes) != 0 && std::exchange(locations_[location].is_live, false))
      ended_.push_back(location);
  }
}

[[gnu::always_inline]] inline const Access* Shadow::record_in(Cell& cell, std::uint8_t bytes, Access access,
                                                              const View& view) {
  const bool overwrites = is_plain_change(access.touch) && access.standing == Access::Standing::no_event;
  std::int32_t reusable = kEnd;
  for (std::int32_t place = cell.accesses; place != kEnd; place = accesses_[place].next) {
    const AccessEntry& entry = accesses_[place];
    const Access& earlier = entry.access;
    if ((entry.bytes & bytes) != 0) {
      const bool is_own = earlier.thread == access.thread;
      if (!is_own && !view.has(earlier.thread, earlier.index) && conflict(earlier, access)) return &earlier;
      // The earlier access can be forgotten, since whatever would race with it races with this one too.
      if (overwrites || (is_own && earlier.touch == access.touch && earlier.standing == access.standing))
        entry_to_change(place).bytes &= static_cast<std::uint8_t>(~bytes);
    }
    if (entry.bytes == 0) reusable = place;
  }
  if (reusable == kEnd) {
    reusable = static_cast<std::int32_t>(accesses_.size());
    AccessEntry& added = accesses_.emplace_back();
    added.next = std::exchange(cell.accesses, reusable);
    added.logged_at = marks_;
    granules_of_accesses_.push_back(cell.granule);
  }
  AccessEntry& entry = entry_to_change(reusable);
  entry.access = access;
  entry.bytes = bytes;
  if (overwrites) end_locations(cell, bytes);
  return nullptr;
}

const Access* Shadow::record(Range range, Access access, const View& view) {
  for (Address granule = granule_of(range.begin); granule < range.end; granule += kGranule) {
    if (const Access* const earlier = record_in(cell_for(granule), bytes_in(granule, range), access, view))
      return earlier;
  }
  return nullptr;
}

void Shadow::note(Range range) {
  for (Address granule = granule_of(range.begin); granule < range.end; granule += kGranule) cell_for(granule);
}

const Access* Shadow::forget(Range range, ThreadNumber thread, const View& after_events, const View& after_others) {
  const Access* unordered = nullptr;
  const auto forget_granule = [&](Address granule) {
    const Cell& cell = probe(granule);
    if (cell.epoch != epoch_) return;
    const std::uint8_t bytes = bytes_in(granule, range);
    end_locations(cell, bytes);
    for (std::int32_t place = cell.accesses; place != kEnd; place = accesses_[place].next) {
      AccessEntry& entry = entry_to_change(place);
      const Access& earlier = entry.access;
      const View& view = earlier.standing == Access::Standing::no_event ? after_others : after_events;
      if ((entry.bytes & bytes) != 0 && earlier.thread != thread && !view.has(earlier.thread, earlier.index))
        unordered = &earlier;
      entry.bytes &= static_cast<std::uint8_t>(~bytes);
    }
  };
  // A large block is mostly untouched, so then it is quicker to go through all the granules that were.
  if (range.size() / kGranule <= granules_.size()) {
    for (Address granule = granule_of(range.begin); granule < range.end; granule += kGranule) forget_granule(granule);
  } else {
    for (const Address granule : granules_) {
      if (range.overlaps({granule, granule + kGranule})) forget_granule(granule);
    }
  }
  return unordered;
}

std::int32_t Shadow::accesses_at(Address granule) { return cell_for(granule).accesses; }

LocationId Shadow::location_at(Address address, std::uint16_t size) {
  for (std::int32_t place = cell_for(granule_of(address)).atomics; place != kEnd; place = atomics_[place].next) {
    const Extent& extent = locations_[atomics_[place].location];
    if (extent.is_live && extent.address == address && extent.size == size) return atomics_[place].location;
  }
  return kNone;
}

bool Shadow::add_location(Address address, std::uint16_t size) {
  const LocationId location = static_cast<LocationId>(locations_.size());
  locations_.push_back({address, size, true});
  const Range range{address, address + std::max<Address>(size, 1)};
  bool is_apart = true;
  for (Address granule = granule_of(address); granule < range.end; granule += kGranule) {
    Cell& cell = cell_for(granule);
    const std::uint8_t bytes = bytes_in(granule, range);
    for (std::int32_t place = cell.atomics; place != kEnd; place = atomics_[place].next)
      is_apart &= (atomics_[place].bytes & bytes) == 0 || !is_live(atomics_[place].location);
    atomics_.push_back(
        {granule, location, std::exchange(cell.atomics, static_cast<std::int32_t>(atomics_.size())), bytes});
  }
  return is_apart;
}

}  // namespace ringside::explorer
