#include "analysis/time_order.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>

#include "analysis/gap_tracker.hpp"
#include "analysis/unfinished.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;

/// The event that ends `opening` at the gap. Scopes and sleeps get none, and stay unfinished.
std::optional<Event> closing_of(const Event& opening, const Event& gap) {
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

}  // namespace

TimeOrder::TimeOrder(const log::Log& log) : log_(&log) {
  if (log.window) std::tie(first_time_, last_time_) = std::pair(log.window->from, log.window->to);
  if (log.events.empty()) return;
  std::uint32_t latest = 0;
  if (!log.window) first_time_ = log.events[0].time;
  for (std::uint32_t index = 0; index < log.events.size(); ++index) {
    const Event& event = log.events[index];
    kinds_ |= 1U << raw(event.kind());
    if (event.time >= log.events[latest].time) {
      latest = index;
    } else {
      findings_.push_back({log::FindingKind::out_of_order, event.line, EventIndex{index}, EventIndex{latest}});
      first_time_ = std::min(first_time_, event.time);
    }
  }
  if (!log.window) last_time_ = log.events[latest].time;
  if (!findings_.empty()) {
    places_.resize(log.events.size());
    std::iota(places_.begin(), places_.end(), 0);
    std::ranges::stable_sort(places_, {}, [&](std::uint32_t index) { return log.events[index].time; });
  }
  if (has(EventKind::gap)) close_at_gaps();
}

void TimeOrder::close_at_gaps() {
  std::vector<Unfinished> threads(log_->threads.size());
  GapTracker gaps(log_->threads.size());
  std::vector<std::uint32_t> places;
  std::vector<Closing> closings;
  places.reserve(log_->events.size());
  for_each([&](const Event& event, EventIndex index) {
    Unfinished& thread = threads[raw(event.thread)];
    gaps.observe(event);
    if (!thread.observe(event) && gaps.has_had_gap(event.thread)) return;
    if (event.kind() == EventKind::gap) {
      for (const Event& opening : std::views::reverse(thread.openings())) {
        std::optional<Event> closing = closing_of(opening, event);
        if (!closing) continue;
        closing->line = event.line;
        places.push_back(static_cast<std::uint32_t>(log_->events.size() + closings.size()));
        closings.push_back({*closing, index});
      }
      thread.clear();
    }
    places.push_back(raw(index));
  });
  places_ = std::move(places);
  closings_ = std::move(closings);
}

}  // namespace ringside::analysis
