#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "log/log.hpp"
#include "support/progress.hpp"

namespace ringside::analysis {

/// A log's events in replay order: by time, with ties in file order. Each gap is preceded by events that close what its
/// thread had open, and these carry the gap's index (see log::GapCloser). Only differences from file order are stored.
class TimeOrder {
 public:
  explicit TimeOrder(const log::Log& log);

  /// One out_of_order for each event that is earlier than one before it.
  [[nodiscard]] const std::vector<log::Finding>& findings() const noexcept { return findings_; }
  /// Whether the log has any event of this kind. Callers use it to skip a pass over the log.
  [[nodiscard]] bool has(log::EventKind kind) const noexcept { return log_->events.kinds().has(kind); }
  [[nodiscard]] Time first_time() const noexcept { return first_time_; }
  [[nodiscard]] Time last_time() const noexcept { return last_time_; }
  [[nodiscard]] bool is_gap(EventIndex index) const noexcept { return std::ranges::binary_search(gaps_, index); }

  /// Calls `visit(event, index in the log)` for the events of these kinds.
  template <typename Visitor>
  void for_each(log::Kinds kinds, Visitor visit, std::string_view stage = {},
                const support::Progress& progress = {}) const {
    walk(
        kinds, [&](const log::Event& event, EventIndex index, std::uint32_t /*place*/) { visit(event, index); }, stage,
        progress);
  }

 private:
  struct Insertion {
    log::Event event;
    EventIndex index;
    std::uint32_t place;  ///< The event is inserted before the log's event with this index.
  };

  template <typename Visitor>
  void walk(log::Kinds kinds, Visitor visit, std::string_view stage = {},
            const support::Progress& progress = {}) const {
    std::span<const Insertion> inserted = inserted_;
    std::span<const std::uint32_t> omitted = omitted_;
    const auto insert_up_to = [&](std::uint32_t place) {
      for (; !inserted.empty() && inserted.front().place <= place; inserted = inserted.subspan(1)) {
        const Insertion& next = inserted.front();
        if (kinds.has(next.event.kind())) visit(next.event, next.index, next.place);
      }
    };
    log_->events.for_each_block(kinds, [&](std::span<const log::Event> events, std::uint32_t first) {
      if (progress) progress(stage, first, log_->events.size());
      for (std::uint32_t index = first; index != first + events.size(); ++index) {
        const log::Event& event = events[index - first];
        if (!kinds.has(event.kind())) continue;
        if (!inserted.empty()) insert_up_to(index);
        while (!omitted.empty() && omitted.front() < index) omitted = omitted.subspan(1);
        if (omitted.empty() || omitted.front() != index) visit(event, EventIndex{index}, index);
      }
    });
    insert_up_to(log_->events.size());
  }

  void place_stragglers();
  void close_at_gaps();

  const log::Log* log_;
  std::vector<Insertion> inserted_;     ///< In replay order.
  std::vector<std::uint32_t> omitted_;  ///< Sorted: the events that are left out, or inserted elsewhere.
  std::vector<EventIndex> gaps_;        ///< Sorted.
  std::vector<log::Finding> findings_;
  Time first_time_{};
  Time last_time_{};
};

}  // namespace ringside::analysis
