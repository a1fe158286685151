#include "log/unfinished.hpp"

#include <algorithm>

namespace ringside::log {

bool Unfinished::observe(const Event& event) {
  switch (event.kind()) {
    case EventKind::wait:
    case EventKind::wait_shared:
    case EventKind::await: close(event.kind(), event); break;
    case EventKind::obtain: close(EventKind::wait, event); break;
    case EventKind::obtain_shared: close(EventKind::wait_shared, event); break;
    case EventKind::begin:
    case EventKind::block:
    case EventKind::attach: break;
    case EventKind::unblock: return close(EventKind::block, event);
    case EventKind::release: return close(EventKind::obtain, event);
    case EventKind::release_shared: return close(EventKind::obtain_shared, event);
    case EventKind::end: return close(EventKind::begin, event);
    case EventKind::detach: return close(EventKind::attach, event);
    case EventKind::resume: close(EventKind::block, event); return close(EventKind::await, event);
    case EventKind::cancel:
      close(EventKind::wait, event);
      close(EventKind::wait_shared, event);
      return true;
    case EventKind::mark: return mark(event);
    default: return true;
  }
  openings_.push_back(event);
  return true;
}

bool Unfinished::mark(const Event& event) {
  const auto found = std::find_if(openings_.rbegin(), openings_.rend(), [&](const Event& opening) {
    return opening.names_a_lock() && opening.lock() == event.lock();
  });
  if (found == openings_.rend()) return false;
  const LineNumber line = found->line;
  *found = Event::on_lock(found->time, found->thread, found->kind(), found->lock(), event.site());
  found->line = line;
  return true;
}

bool Unfinished::close(EventKind kind, const Event& about) {
  const auto found = std::find_if(openings_.rbegin(), openings_.rend(), [&](const Event& opening) {
    return opening.kind() == kind &&
           (kind == EventKind::begin || kind == EventKind::block || opening.subject() == about.subject());
  });
  if (found == openings_.rend()) return false;
  openings_.erase(std::next(found).base());
  return true;
}

}  // namespace ringside::log
