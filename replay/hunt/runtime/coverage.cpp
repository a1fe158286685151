#include "hunt/runtime/coverage.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;

/// Where an item is in a list, by way of a hash table of places from 1. Adds it if it is new; null if there is no room.
template <typename Item, std::uint32_t Capacity, std::size_t Places, typename Matches>
Item* find_or_add(List<Item, Capacity>& list, std::array<std::uint16_t, Places>& places, std::uint32_t hash,
                  const Item& item, Matches matches) noexcept {
  static_assert(Places > Capacity);
  for (;; ++hash) {
    std::uint16_t& place = places[hash % Places];
    if (place == 0) {
      if (!list.push(item)) return nullptr;
      place = static_cast<std::uint16_t>(list.size);
    }
    if (matches(list.items[place - 1])) return &list.items[place - 1];
  }
}

std::uint64_t object_hash(const Thread& thread) noexcept { return (thread.object + thread.process) * kGoldenRatio; }
LastUse& entry_for(std::uint64_t hash) noexcept { return run().last_uses[(hash >> 48) % run().last_uses.size()]; }
std::uint32_t tag_of(std::uint64_t hash) noexcept { return static_cast<std::uint32_t>(hash >> 16) | 1; }

}  // namespace

// Unwinding would take microseconds. Unoptimised code, where every lock goes through the same wrappers, has frame
// pointers to follow. Elsewhere the depth of the stack tells callers apart. Only the place in a page counts of each
// address, since that is the same wherever a library is loaded.
Site site_of(const Thread& self, Caller caller) noexcept {
  constexpr std::uintptr_t kLargestWrapperFrame = 128;
  std::uint64_t hash = (self.stack_top - address_of(caller.frame)) << 20 ^ self.kind << 8 ^ raw(self.operation);
  const std::uintptr_t* frame = caller.frame;
  for (int level = 0; level < 5; ++level) {
    hash = (hash + frame[1] % 4096) * kGoldenRatio;
    const std::uintptr_t outer = frame[0];
    if (outer - address_of(frame) - 1 >= kLargestWrapperFrame || outer % 16 != 0) break;
    // A register that only happens to point into the stack does not lead on to a further frame.
    const std::uintptr_t* const candidate = pointer_to<const std::uintptr_t>(outer);
    if (candidate[0] - outer - 1 >= 4096) break;
    frame = candidate;
  }
  return Site{static_cast<std::uint32_t>(hash >> 32) | 1};
}

bool record_visit(Site site) noexcept {
  SiteVisits* const visits = find_or_add(region->findings.sites, run().site_places, raw(site) >> 1, {site},
                                         [&](const SiteVisits& other) { return other.site == site; });
  return visits != nullptr && visits->count++ == 0;
}

const LastUse* last_use_of(const Thread& thread) noexcept {
  const std::uint64_t hash = object_hash(thread);
  return entry_for(hash).tag == tag_of(hash) ? &entry_for(hash) : nullptr;
}

void record_use(const Thread& self, Access access) noexcept {
  const LastUse* const last = last_use_of(self);
  if (last != nullptr && last->thread != self.number) {
    // A sum, so that runs which differ only in the order of unrelated steps get the same hash.
    outcome().order += scramble(std::uint64_t{raw(last->thread)} << 32 | last->step,
                                std::uint64_t{raw(self.number)} << 32 | self.steps);
    const SitePair pair{last->site, self.site};
    find_or_add(region->findings.pairs, run().pair_places, (raw(pair.earlier) >> 1) * 31 + (raw(pair.later) >> 1), pair,
                [&](const SitePair& other) { return other == pair; });
  }
  const std::uint64_t hash = object_hash(self);
  if (access == Access::writes) entry_for(hash) = {tag_of(hash), self.site, self.number, self.steps};
}

}  // namespace ringside::hunt
