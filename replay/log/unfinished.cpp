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
  // A release just before a sleep, with the same timestamp, identifies the condition variable's mutex.
  if (event.kind() == EventKind::await)
    sleepers_hold_ = last_hold_ && last_hold_->second.time == event.time ? last_hold_ : std::nullopt;
  if (event.kind() != EventKind::mark && event.kind() != EventKind::context_switch && event.kind() != EventKind::wake)
    last_hold_.reset();
  switch (event.kind()) {
    case EventKind::wait:
    case EventKind::wait_shared:
    case EventKind::await: openings_.take(event.kind(), event); [[fallthrough]];
    case EventKind::begin:
    case EventKind::block:
    case EventKind::attach: openings_.add(event); break;
    case EventKind::obtain: obtain(EventKind::wait, event); break;
    case EventKind::obtain_shared: obtain(EventKind::wait_shared, event); break;
    case EventKind::unblock: return openings_.take(EventKind::block, event).has_value();
    case EventKind::release: return release(event);
    case EventKind::release_shared: return openings_.take(EventKind::obtain_shared, event).has_value();
    case EventKind::end: return openings_.take(EventKind::begin, event).has_value();
    case EventKind::detach: return openings_.take(EventKind::attach, event).has_value();
    case EventKind::resume:
      openings_.take(EventKind::block, event);
      return openings_.take(EventKind::await, event).has_value();
    case EventKind::cancel:
      openings_.take(EventKind::wait, event);
      openings_.take(EventKind::wait_shared, event);
      break;
    case EventKind::mark: return mark(event);
    case EventKind::gap: openings_ = {}; [[fallthrough]];
    case EventKind::start:
      // The count is left out, since the events were dropped before the cut.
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
  std::vector<Event> events = openings_.all();
  if (sleepers_hold_ && std::ranges::count(events, EventKind::await, &Event::kind) != 0)
    events.insert(events.end(), {sleepers_hold_->first, sleepers_hold_->second});
  for (const std::optional<Event>& event : {origin_, exit_}) {
    if (event) events.push_back(*event);
  }
  return events;
}

bool Unfinished::is_over() const { return exit_ && std::ranges::none_of(openings_.all(), &Event::is_obtain); }

bool Unfinished::mark(const Event& event) {
  for (const EventKind kind : {EventKind::wait, EventKind::wait_shared, EventKind::obtain, EventKind::obtain_shared}) {
    Event* const found = openings_.find(kind, event);
    if (found == nullptr) continue;
    *found = with_site(*found, event.site());
    return true;
  }
  return false;
}

void Unfinished::obtain(EventKind wait, Event event) {
  if (const std::optional<Event> waited = openings_.take(wait, event); waited && !event.site())
    event = with_site(event, waited->site());
  openings_.add(event);
}

bool Unfinished::release(const Event& event) {
  const std::optional<Event> obtained = openings_.take(EventKind::obtain, event);
  if (obtained) last_hold_ = {*obtained, event};
  return obtained.has_value();
}

}  // namespace ringside::log
