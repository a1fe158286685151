#include "record/thread_lives.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ringside::record {

void ThreadLives::add_birth(std::uint32_t id, Ticks time, Reporter told_by, bool may_repeat) {
  std::vector<Life>& lives = lives_[id];
  if (lives.empty()) lives.push_back({time, id});
  if ((lives.back().reporters & raw(told_by)) != 0 && !may_repeat) {
    lives.push_back({time, kIds + ++reuses_});
    writer_.name(detail::NameKind::thread, lives.back().number, fmt::format("{}#{}", id, lives.size()));
  }
  lives.back().born = std::min(lives.back().born, time);
  lives.back().reporters |= raw(told_by);
}

std::uint32_t ThreadLives::number_of(std::uint32_t id, Ticks time) const {
  const auto found = reuses_ == 0 ? lives_.end() : lives_.find(id);
  if (found == lives_.end()) return id;
  const auto later = std::ranges::upper_bound(found->second, time, {}, &Life::born);
  return later == found->second.begin() ? id : std::prev(later)->number;
}

}  // namespace ringside::record
