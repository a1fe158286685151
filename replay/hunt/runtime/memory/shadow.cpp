#include "hunt/runtime/memory/shadow.hpp"

#include <sys/mman.h>

#include "hunt/runtime/memory/observer.hpp"
#include "hunt/runtime/memory/races.hpp"
#include "interpose/kernel.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uintptr_t kGranule = 8;
constexpr int kChunkBits = 22;
constexpr std::uintptr_t kChunkBytes = std::uintptr_t{1} << kChunkBits;
constexpr int kAddressBits = 47;

struct Granule {
  std::array<PastAccess, 3> accesses;
  Location* locations;
  std::uint8_t accepted_bytes;
  std::uint8_t next_victim;
};
static_assert(sizeof(Granule) == 64);

/// The shadow of each chunk of the address space, made when that is first touched.
constinit Granule** chunks = nullptr;

Granule*& chunk_of(std::uintptr_t address) noexcept {
  constexpr std::size_t kChunks = std::size_t{1} << (kAddressBits - kChunkBits);
  if (chunks == nullptr) [[unlikely]]
    chunks = static_cast<Granule**>(arena::reserve(kChunks * sizeof(Granule*)));
  return chunks[(address >> kChunkBits) % kChunks];
}

Granule& granule_of(std::uintptr_t address) noexcept {
  Granule*& chunk = chunk_of(address);
  if (chunk == nullptr) [[unlikely]]
    chunk = static_cast<Granule*>(arena::reserve(kChunkBytes / kGranule * sizeof(Granule)));
  return chunk[address % kChunkBytes / kGranule];
}

/// Calls `visit(granule, bytes, address)`, with a bit for each byte of the granule that is in the range.
template <typename Visitor>
void for_each_granule(std::uintptr_t begin, std::size_t size, Visitor visit) noexcept {
  for (const std::uintptr_t end = begin + size; begin < end;) {
    const std::uintptr_t count = std::min(kGranule - begin % kGranule, end - begin);
    visit(granule_of(begin), static_cast<std::uint8_t>(((1U << count) - 1) << begin % kGranule), begin);
    begin += count;
  }
}

constexpr bool writes(Touch touch) noexcept { return touch != Touch::read && touch != Touch::atomic_read; }
constexpr bool is_atomic(Touch touch) noexcept { return touch == Touch::atomic_read || touch == Touch::atomic_write; }
constexpr bool conflict(Touch one, Touch other) noexcept {
  return (writes(one) || writes(other)) && !(is_atomic(one) && is_atomic(other));
}
/// Whether every access that conflicts with `earlier` also conflicts with `later`.
constexpr bool covers(Touch later, Touch earlier) noexcept {
  return (writes(later) || !writes(earlier)) && (!is_atomic(later) || is_atomic(earlier));
}

void drop_locations(Granule& granule, std::uint8_t bytes) noexcept {
  for (Location** link = &granule.locations; *link != nullptr;) {
    Location* const location = *link;
    if ((bytes >> location->offset & 1) == 0) {
      link = &location->next;
      continue;
    }
    *link = location->next;
    for (Store& store : location->stores) store.released.dispose();
    arena::free(location, sizeof *location);
  }
}

PastAccess& entry_to_replace(Granule& granule) noexcept {
  const auto vacant = std::ranges::find(granule.accesses, 0, &PastAccess::bytes);
  if (vacant != granule.accesses.end()) return *vacant;
  // Evict the access that conflicts with the fewest kinds,
  // so that a busy atomic flag does not evict the plain write beside it.
  const auto worth = [](const PastAccess& access) {
    return (writes(access.touch) ? 1 : 0) + (is_atomic(access.touch) ? 0 : 1);
  };
  const int least = worth(*std::ranges::min_element(granule.accesses, {}, worth));
  while (true) {
    PastAccess& victim = granule.accesses[granule.next_victim++ % granule.accesses.size()];
    if (worth(victim) == least) return victim;
  }
}

void forget_granules(std::uintptr_t address, std::size_t size) noexcept {
  for_each_granule(address, size, [](Granule& granule, std::uint8_t /*bytes*/, std::uintptr_t /*address*/) {
    drop_locations(granule, 0xFF);
    granule = {};
  });
}

}  // namespace

void check_access(ObservedThread& self, std::uintptr_t address, std::size_t size, Touch touch,
                  std::uintptr_t code) noexcept {
  const Observer& observer = *self.observer;
  const Epoch now = observer.now();
  for_each_granule(address, size, [&](Granule& granule, std::uint8_t bytes, std::uintptr_t first_byte) {
    if (granule.locations != nullptr && writes(touch) && !is_atomic(touch)) drop_locations(granule, bytes);
    if (observer.ignoring != 0) return;
    const std::uintptr_t place = keeps_contexts ? raw(context_within(observer.context, code)) : code;
    const PastAccess access{
        place & 0xFFFF'FFFF'FFFF, static_cast<std::uint16_t>(self.number), now.time, now.slot, bytes, touch};
    for (PastAccess& earlier : granule.accesses) {
      if ((earlier.bytes & bytes) == 0) continue;
      const bool is_ordered = observer.known.has({earlier.slot, earlier.time});
      if (!is_ordered && conflict(earlier.touch, touch) && (earlier.bytes & bytes & ~granule.accepted_bytes) != 0)
        report_race(first_byte, earlier, access);
      if (is_ordered && covers(touch, earlier.touch)) earlier.bytes &= static_cast<std::uint8_t>(~bytes);
    }
    entry_to_replace(granule) = access;
    if (scheduler->region.orders.tracing.watched_address / kGranule == first_byte / kGranule) note_watched_access(code);
  });
}

void forget_memory(std::uintptr_t address, std::size_t size) noexcept {
  // Whole pages of shadow are returned to the kernel. That is faster, but it leaks their Location objects.
  constexpr std::uintptr_t kBlock = 4096 / sizeof(Granule) * kGranule;
  for (const std::uintptr_t end = address + size; address < end;) {
    const std::uintptr_t stop = std::min(end, (address / kChunkBytes + 1) * kChunkBytes);
    const std::uintptr_t first = (address + kBlock - 1) / kBlock * kBlock;
    const std::uintptr_t last = stop / kBlock * kBlock;
    if (chunk_of(address) != nullptr && first + 16 * kBlock <= last) {
      forget_granules(address, first - address);
      interpose::system_call(SYS_madvise, &granule_of(first), (last - first) / kGranule * sizeof(Granule),
                             MADV_DONTNEED);
      forget_granules(last, stop - last);
    } else if (chunk_of(address) != nullptr) {
      forget_granules(address, stop - address);
    }
    address = stop;
  }
}

void accept_races_on(std::uintptr_t address, std::size_t size) noexcept {
  for_each_granule(address, size, [](Granule& granule, std::uint8_t bytes, std::uintptr_t /*address*/) {
    granule.accepted_bytes |= bytes;
  });
}

Location& location_at(std::uintptr_t address, std::uint8_t size) noexcept {
  Granule& granule = granule_of(address);
  Location* location = granule.locations;
  while (location != nullptr && location->offset != address % kGranule) location = location->next;
  if (location == nullptr) {
    location = arena::make<Location>();
    location->offset = address % kGranule;
    location->next = granule.locations;
    granule.locations = location;
  }
  if (location->size != size) location->latest().is_public = true;
  location->size = size;
  return *location;
}

}  // namespace ringside::hunt
