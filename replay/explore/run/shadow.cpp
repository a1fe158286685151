#include "explore/run/shadow.hpp"

#include <utility>

namespace ringside::explorer {
namespace {

constexpr Address granule_of(Address address) { return address & ~(Shadow::kGranule - 1); }

/// A bit for each byte of the granule that is in the range.
constexpr std::uint8_t bytes_in(Address granule, Range range) {
  const Address first = std::max(granule, range.begin) - granule;
  const Address last = std::min(granule + Shadow::kGranule, range.end) - granule;
  return static_cast<std::uint8_t>((1U << last) - (1U << first));
}

constexpr bool conflict(Touch one, Touch other) {
  return either_changes_memory(one, other) && !(is_atomic(one) && is_atomic(other));
}

}  // namespace

void Shadow::clear() {
  if (++epoch_ == 0) {
    cells_.assign(cells_.size(), {});
    epoch_ = 1;
  }
  granules_.clear();
  accesses_.clear();
  atomics_.clear();
}

[[gnu::always_inline]] inline Shadow::Cell& Shadow::cell_for(Address granule) {
  // The granules of a cache line get neighbouring cells, since they tend to be used together.
  for (std::size_t place = ((granule >> 6) * 0x9E37'79B9'7F4A'7C15 >> 36) + (granule >> 3 & 7);; ++place) {
    Cell& cell = cells_[place & mask_];
    if (cell.epoch != epoch_) {
      granules_.push_back(granule);
      return cell = {granule, epoch_};
    }
    if (cell.granule == granule) return cell;
  }
}

[[gnu::noinline]] void Shadow::grow() {
  mask_ = mask_ * 4 + 3;
  granules_.clear();
  for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(mask_ + 1))) {
    if (cell.epoch == epoch_) cell_for(cell.granule) = cell;
  }
}

[[gnu::always_inline]] inline const Access* Shadow::record_in(Cell& cell, std::uint8_t bytes, Access access,
                                                              const View& view) {
  const bool overwrites = is_plain_change(access.touch);
  AccessEntry* reusable = nullptr;
  for (std::int32_t place = cell.accesses; place != kEnd; place = accesses_[place].next) {
    AccessEntry& entry = accesses_[place];
    const Access& earlier = entry.access;
    if ((entry.bytes & bytes) != 0) {
      const bool is_own = earlier.thread == access.thread;
      if (earlier.touch == Touch::free) return &earlier;
      if (!is_own && conflict(earlier.touch, access.touch) && !view.has(earlier.thread, earlier.index)) return &earlier;
      // The earlier access can be forgotten, since whatever would race with it races with this one too.
      if (overwrites || (is_own && earlier.touch == access.touch)) entry.bytes &= static_cast<std::uint8_t>(~bytes);
    }
    if (entry.bytes == 0) reusable = &entry;
  }
  if (reusable == nullptr) {
    reusable = &accesses_.emplace_back();
    reusable->next = std::exchange(cell.accesses, static_cast<std::int32_t>(accesses_.size() - 1));
  }
  reusable->access = access;
  reusable->bytes = bytes;
  for (std::int32_t place = overwrites ? cell.atomics : kEnd; place != kEnd; place = atomics_[place].next) {
    if ((atomics_[place].bytes & bytes) != 0) atomics_[place].location = kNone;
  }
  return nullptr;
}

const Access* Shadow::record(Range range, Access access, const View& view) {
  for (Address granule = granule_of(range.begin); granule < range.end; granule += kGranule) {
    if (granules_.size() * 2 > mask_) grow();
    if (const Access* const earlier = record_in(cell_for(granule), bytes_in(granule, range), access, view))
      return earlier;
  }
  return nullptr;
}

void Shadow::note(Range range) {
  for (Address granule = granule_of(range.begin); granule < range.end; granule += kGranule) {
    if (granules_.size() * 2 > mask_) grow();
    cell_for(granule);
  }
}

LocationId& Shadow::location_at(Address address, std::uint8_t size) {
  if (granules_.size() * 2 > mask_) grow();
  Cell& cell = cell_for(granule_of(address));
  const std::uint8_t bytes = bytes_in(cell.granule, {address, address + std::max<Address>(size, 1)});
  for (std::int32_t place = cell.atomics; place != kEnd; place = atomics_[place].next) {
    if (atomics_[place].bytes == bytes && atomics_[place].size == size) return atomics_[place].location;
  }
  atomics_.push_back({kNone, std::exchange(cell.atomics, static_cast<std::int32_t>(atomics_.size())), bytes, size});
  return atomics_.back().location;
}

bool Shadow::has_other_size(Address address, std::uint8_t size) {
  const auto overlaps = [&](Address granule, auto test) {
    for (std::int32_t place = cell_for(granule).atomics; place != kEnd; place = atomics_[place].next) {
      if (atomics_[place].location != kNone && atomics_[place].size != size && test(atomics_[place])) return true;
    }
    return false;
  };
  const Address granule = granule_of(address);
  if (overlaps(granule, [&](const AtomicEntry& other) {
        return (other.bytes & bytes_in(granule, {address, address + size})) != 0;
      }))
    return true;
  // A 16-byte location is entered under its first half only.
  return overlaps(granule ^ kGranule, [&](const AtomicEntry& other) { return std::max(size, other.size) > kGranule; });
}

}  // namespace ringside::explorer
