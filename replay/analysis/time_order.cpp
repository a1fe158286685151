#include "analysis/time_order.hpp"

#include <tuple>
#include <utility>

#include "log/gap_closer.hpp"

namespace ringside::analysis {

using log::Event;
using log::EventKind;

TimeOrder::TimeOrder(const log::Log& log) : log_(&log) {
  if (!log.events.empty()) std::tie(first_time_, last_time_) = std::pair(log.events[0].time, log.events.back().time);
  if (!log.events.is_in_order()) place_stragglers();
  if (log.window) std::tie(first_time_, last_time_) = std::pair(log.window->from, log.window->to);
  if (has(EventKind::gap)) close_at_gaps();
}

void TimeOrder::place_stragglers() {
  std::vector<Insertion> stragglers;
  std::vector<std::uint32_t> omitted;
  last_time_ = first_time_;
  // Wake-ups never give an out_of_order finding, so that a trace has the same findings with or without them.
  std::pair latest_checked(Time{INT64_MIN}, EventIndex{});
  for_each(log::Kinds::all(), [&](const Event& event, EventIndex index) {
    if (event.kind() != EventKind::wake) {
      if (event.time < latest_checked.first)
        findings_.push_back({log::FindingKind::out_of_order, event.line, index, latest_checked.second});
      latest_checked = std::max(latest_checked, {event.time, index});
    }
    first_time_ = std::min(first_time_, event.time);
    last_time_ = std::max(last_time_, event.time);
    if (event.time == last_time_) return;
    stragglers.push_back({event, index});
    omitted.push_back(raw(index));
  });
  omitted_ = std::move(omitted);
  std::ranges::stable_sort(stragglers, {}, [](const Insertion& straggler) { return straggler.event.time; });
  std::span<Insertion> unplaced = stragglers;
  for_each(log::Kinds::all(), [&](const Event& event, EventIndex index) {
    for (; !unplaced.empty() && unplaced.front().event.time < event.time; unplaced = unplaced.subspan(1))
      unplaced.front().place = raw(index);
  });
  inserted_ = std::move(stragglers);
}

void TimeOrder::close_at_gaps() {
  log::GapCloser closer;
  std::vector<Insertion> inserted;
  std::vector<std::uint32_t> omitted = omitted_;
  walk(log::Kinds::all(), [&](const Event& event, EventIndex index, std::uint32_t place) {
    if (event.kind() == EventKind::gap) gaps_.push_back(index);
    const bool stays = closer.admit(event, [&](const Event& closing) { inserted.push_back({closing, index, place}); });
    if (stays && place != raw(index)) inserted.push_back({event, index, place});
    if (!stays && place == raw(index)) omitted.push_back(place);
  });
  std::ranges::sort(omitted);
  std::ranges::sort(gaps_);
  inserted_ = std::move(inserted);
  omitted_ = std::move(omitted);
}

}  // namespace ringside::analysis
