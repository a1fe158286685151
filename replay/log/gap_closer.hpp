#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <ranges>
#include <vector>

#include "log/unfinished.hpp"

namespace ringside::log {

/// Anything that a thread holds, wants or hosts when it reaches a gap may have ended inside the gap. So this class
/// inserts releases, cancels and detaches for all of it just before the gap. It also drops the thread's later events
/// that end or mark something whose beginning was not seen.
class GapCloser {
 public:
  /// Takes events in time order. Calls `close(closing)` for each event to insert before this one. Returns false if this
  /// event must be dropped.
  template <typename Close>
  bool admit(const Event& event, Close close) {
    if (raw(event.thread) >= threads_.size()) threads_.resize(raw(event.thread) + 1);
    Thread& thread = threads_[raw(event.thread)];
    // A `start` begins a new thread under the same name.
    if (event.kind() == EventKind::start) thread.has_had_gap = false;
    if (event.kind() != EventKind::gap) return thread.unfinished.observe(event) || !thread.has_had_gap;
    const std::vector<Event> openings = thread.unfinished.openings();
    for (const Event& opening : std::views::reverse(openings)) {
      std::optional<Event> closing = closing_of(opening, event);
      if (!closing) continue;
      closing->line = event.line;
      close(*closing);
    }
    thread.unfinished.observe(event);
    thread.has_had_gap = true;
    return true;
  }

  /// See Unfinished::carried().
  [[nodiscard]] std::vector<Event> carried() const {
    std::vector<Event> all;
    for (const Thread& thread : threads_) std::ranges::copy(thread.unfinished.carried(), std::back_inserter(all));
    return all;
  }

 private:
  struct Thread {
    Unfinished unfinished;
    bool has_had_gap = false;
  };

  /// Scopes and sleeps get no closing event, and stay unfinished.
  static std::optional<Event> closing_of(const Event& opening, const Event& gap) {
    const auto on_lock = [&](EventKind kind) { return Event::on_lock(gap.time, gap.thread, kind, opening.lock()); };
    switch (opening.kind()) {
      case EventKind::wait:
      case EventKind::wait_shared: return on_lock(EventKind::cancel);
      case EventKind::obtain: return on_lock(EventKind::release);
      case EventKind::obtain_shared: return on_lock(EventKind::release_shared);
      case EventKind::attach: return Event::on_fiber(gap.time, gap.thread, EventKind::detach, opening.fiber());
      default: return std::nullopt;
    }
  }

  std::vector<Thread> threads_;
};

}  // namespace ringside::log
