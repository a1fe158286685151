#include "log/unfinished.hpp"

#include <algorithm>

namespace ringside::log {
namespace {

Event with_site(const Event& event, std::optional<SiteId> site) noexcept {
  Event changed = Event::on_lock(event.time, event.thread, event.kind(), event.lock(), site);
  changed.line = event.line;
  return changed;
}

}  // namespace

bool Unfinished::observe(const Event& event) {
  if (event.kind() != EventKind::context_switch && event.kind() != EventKind::wake) exit_.reset();
  switch (event.kind()) {
    case EventKind::wait:
    case EventKind::wait_shared:
    case EventKind::await: close(event.kind(), event); [[fallthrough]];
    case EventKind::begin:
    case EventKind::block:
    case EventKind::attach: openings_.push_back(event); break;
    case EventKind::obtain: obtain(EventKind::wait, event); break;
    case EventKind::obtain_shared: obtain(EventKind::wait_shared, event); break;
    case EventKind::unblock: return close(EventKind::block, event).has_value();
    case EventKind::release: return release(event);
    case EventKind::release_shared: return close(EventKind::obtain_shared, event).has_value();
    case EventKind::end: return close(EventKind::begin, event).has_value();
    case EventKind::detach: return close(EventKind::attach, event).has_value();
    case EventKind::resume: close(EventKind::block, event); return close(EventKind::await, event).has_value();
    case EventKind::cancel:
      close(EventKind::wait, event);
      close(EventKind::wait_shared, event);
      break;
    case EventKind::mark: return mark(event);
    case EventKind::gap: openings_.clear(); [[fallthrough]];
    case EventKind::start:
      // Without its count, since what was dropped lies before the cut.
      origin_ = Event::of_thread(event.time, event.thread, event.kind());
      origin_->line = event.line;
      break;
    case EventKind::exit: exit_ = event; break;
    default: break;
  }
  return true;
}

std::vector<Event> Unfinished::carried() const {
  if (is_over()) return {};
  std::vector<Event> events = openings_;
  for (const std::optional<Event>& event : {origin_, exit_}) {
    if (event) events.push_back(*event);
  }
  // A release at the very time of a sleep is what tells a condition's mutex.
  const auto sleep = std::ranges::find(openings_, EventKind::await, &Event::kind);
  if (sleep != openings_.end() && last_hold_ && last_hold_->second.time == sleep->time)
    events.insert(events.end(), {last_hold_->first, last_hold_->second});
  return events;
}

bool Unfinished::is_over() const noexcept { return exit_ && std::ranges::none_of(openings_, &Event::is_obtain); }

bool Unfinished::mark(const Event& event) {
  const auto found = std::find_if(openings_.rbegin(), openings_.rend(), [&](const Event& opening) {
    return opening.names_a_lock() && opening.lock() == event.lock();
  });
  if (found == openings_.rend()) return false;
  *found = with_site(*found, event.site());
  return true;
}

void Unfinished::obtain(EventKind wait, Event event) {
  if (const std::optional<Event> waited = close(wait, event); waited && !event.site())
    event = with_site(event, waited->site());
  openings_.push_back(event);
}

bool Unfinished::release(const Event& event) {
  const std::optional<Event> obtained = close(EventKind::obtain, event);
  if (obtained) last_hold_ = {*obtained, event};
  return obtained.has_value();
}

std::optional<Event> Unfinished::close(EventKind kind, const Event& about) {
  const auto found = std::find_if(openings_.rbegin(), openings_.rend(), [&](const Event& opening) {
    return opening.kind() == kind &&
           (kind == EventKind::begin || kind == EventKind::block || opening.subject() == about.subject());
  });
  if (found == openings_.rend()) return std::nullopt;
  const Event opening = *found;
  openings_.erase(std::next(found).base());
  return opening;
}

}  // namespace ringside::log
