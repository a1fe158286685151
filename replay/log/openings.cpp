#include "log/openings.hpp"

#include <algorithm>
#include <iterator>

namespace ringside::log {

void Openings::add(const Event& event) {
  constexpr std::size_t kMostRecent = 16;
  if (recent_.size() == kMostRecent) {
    for (const Event& old : recent_) older_.insert({key_of(old.kind(), old), {moved_++, old}});
    recent_.clear();
  }
  recent_.push_back(event);
}

Event* Openings::find(EventKind kind, const Event& other) noexcept {
  const Key key = key_of(kind, other);
  if (const auto found = find_recent(key); found != recent_.end()) return &*found;
  const auto found = find_older(key);
  return found != older_.end() ? &found->second.event : nullptr;
}

std::optional<Event> Openings::take(EventKind kind, const Event& other) {
  const Key key = key_of(kind, other);
  if (const auto found = find_recent(key); found != recent_.end()) {
    const Event event = *found;
    recent_.erase(found);
    return event;
  }
  const auto found = find_older(key);
  return found != older_.end() ? std::optional(older_.extract(found).mapped().event) : std::nullopt;
}

std::vector<Event> Openings::all() const {
  std::map<std::uint64_t, Event> older;
  for (const auto& [key, entry] : older_) older.emplace(entry.number, entry.event);
  std::vector<Event> events;
  events.reserve(older.size() + recent_.size());
  for (const auto& [number, event] : older) events.push_back(event);
  events.insert(events.end(), recent_.begin(), recent_.end());
  return events;
}

std::vector<Event>::iterator Openings::find_recent(Key key) noexcept {
  const auto found = std::find_if(recent_.rbegin(), recent_.rend(),
                                  [&](const Event& event) { return key_of(event.kind(), event) == key; });
  return found != recent_.rend() ? std::next(found).base() : recent_.end();
}

std::multimap<Openings::Key, Openings::Numbered>::iterator Openings::find_older(Key key) noexcept {
  const auto after = older_.upper_bound(key);
  return after != older_.begin() && std::prev(after)->first == key ? std::prev(after) : older_.end();
}

}  // namespace ringside::log
