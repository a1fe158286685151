#include "hunt/runtime/strategy/holds.hpp"

namespace ringside::hunt {

bool Holds::arrive_at(SiteHash site) noexcept {
  bool is_held = plan_.hold_odds != 0 && scramble(~plan_.seed, raw(site)) % plan_.hold_odds == 0;
  for (std::size_t index = 0; index < Plan::kHolds; ++index) {
    const Hold& hold = plan_.holds[index];
    if (state_.is_spent[index]) continue;
    if (site == hold.site) is_held |= ++state_.arrivals[index] == hold.arrival || hold.arrival == 0;
    is_held |= site == hold.after;
  }
  return is_held;
}

Contender* Holds::next_of_a_pair() noexcept {
  for (std::size_t index = 0; index < Plan::kHolds; ++index) {
    if (Contender* const thread = next_of_pair(index)) return thread;
  }
  return nullptr;
}

Contender* Holds::next_of_pair(std::size_t index) noexcept {
  const Hold& hold = plan_.holds[index];
  if (hold.after == SiteHash::none || state_.is_spent[index]) return nullptr;
  const auto is_at = [](const Contender& thread, SiteHash site) { return thread.is_runnable && thread.site == site; };
  Contender* const later = roster_.find([&](const Contender& thread) {
    const Coverage::LastUse* const last = is_at(thread, hold.site) ? coverage_.last_use_of(thread) : nullptr;
    return last != nullptr && last->site == hold.after && last->thread != thread.number;
  });
  if (later != nullptr) {
    state_.is_spent[index] = true;
    return later;
  }
  const Contender* const waiting = roster_.find([&](const Contender& thread) { return is_at(thread, hold.site); });
  if (waiting == nullptr) return nullptr;
  return roster_.find([&](const Contender& thread) {
    return &thread != waiting && is_at(thread, hold.after) && thread.is_held && thread.object == waiting->object;
  });
}

std::int64_t Holds::release_priority(const Contender& thread) const noexcept {
  switch (plan_.release) {
    case Plan::Release::oldest_first: return ~raw(thread.number);
    case Plan::Release::newest_first: return raw(thread.number);
    default: return thread.priority;
  }
}

}  // namespace ringside::hunt
