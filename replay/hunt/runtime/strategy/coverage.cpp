#include "hunt/runtime/strategy/coverage.hpp"

namespace ringside::hunt {
namespace {

/// Finds an item in a list through a hash table of 1-based indices, and adds it if it is new. Null if the list is full.
template <typename Item, std::uint32_t Capacity, std::size_t TableSize, typename Matches>
Item* find_or_add(List<Item, Capacity>& list, std::array<std::uint16_t, TableSize>& indices, std::uint32_t hash,
                  const Item& item, Matches matches) noexcept {
  static_assert(TableSize > Capacity);
  for (;; ++hash) {
    std::uint16_t& index = indices[hash % TableSize];
    if (index == 0) {
      if (!list.push(item)) return nullptr;
      index = static_cast<std::uint16_t>(list.size);
    }
    if (matches(list.items[index - 1])) return &list.items[index - 1];
  }
}

std::uint64_t object_hash(const Contender& thread) noexcept {
  return (thread.object + raw(thread.address_space)) * kGoldenRatio;
}
std::uint32_t tag_of(std::uint64_t hash) noexcept { return static_cast<std::uint32_t>(hash >> 16) | 1; }

}  // namespace

bool Coverage::record_visit(SiteHash site) noexcept {
  SiteVisits* const visits = find_or_add(findings_.sites, state_.site_indices, raw(site) >> 1, {site},
                                         [&](const SiteVisits& other) { return other.site == site; });
  return visits != nullptr && visits->count++ == 0;
}

const Coverage::LastUse* Coverage::last_use_of(const Contender& thread) const noexcept {
  const std::uint64_t hash = object_hash(thread);
  return entry_for(hash).tag == tag_of(hash) ? &entry_for(hash) : nullptr;
}

void Coverage::record_use(const Contender& thread, Access access) noexcept {
  const LastUse* const last = last_use_of(thread);
  if (last != nullptr && last->thread != thread.number) {
    // A sum, so that runs which differ only in the order of unrelated steps get the same hash.
    findings_.outcome.order += scramble(std::uint64_t{raw(last->thread)} << 32 | last->step,
                                        std::uint64_t{raw(thread.number)} << 32 | thread.steps);
    const SitePair pair{last->site, thread.site};
    find_or_add(findings_.pairs, state_.pair_indices, (raw(pair.earlier) >> 1) * 31 + (raw(pair.later) >> 1), pair,
                [&](const SitePair& other) { return other == pair; });
  }
  const std::uint64_t hash = object_hash(thread);
  if (access == Access::writes) entry_for(hash) = {tag_of(hash), thread.site, thread.number, thread.steps};
}

}  // namespace ringside::hunt
