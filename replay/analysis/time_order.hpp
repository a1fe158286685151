#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "log/log.hpp"
#include "support/progress.hpp"

namespace ringside::analysis {

/// A log's events in the order they replay: by time, and ties in file order.
///
/// What a thread holds, wants or hosts when it reaches a gap may have ended anywhere inside it. So the gap is preceded
/// by the releases, cancels and detaches that end all that, each with the gap's own index. Later events of the
/// thread that end or mark what it was not seen to begin are left out.
class TimeOrder {
 public:
  explicit TimeOrder(const log::Log& log);

  /// One out_of_order for each event that is earlier than one before it.
  [[nodiscard]] const std::vector<log::Finding>& findings() const noexcept { return findings_; }
  /// Whether the log has any event of this kind. Callers use it to skip a pass over the log.
  [[nodiscard]] bool has(log::EventKind kind) const noexcept { return (kinds_ >> raw(kind) & 1) != 0; }
  [[nodiscard]] Time first_time() const noexcept { return first_time_; }
  [[nodiscard]] Time last_time() const noexcept { return last_time_; }
  [[nodiscard]] bool is_gap(EventIndex index) const noexcept {
    return log_->event(index).kind() == log::EventKind::gap;
  }

  /// Calls `visit(event, index in the log)`.
  template <typename Visitor>
  void for_each(Visitor visit, std::string_view stage = {}, const support::Progress& progress = {}) const {
    constexpr std::uint32_t kProgressStep = 1U << 16;
    const std::uint32_t count = log_->events.size();
    const std::size_t ranks = places_.empty() ? count : places_.size();
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      if (rank % kProgressStep == 0 && progress) progress(stage, rank, ranks);
      const std::uint32_t place = places_.empty() ? rank : places_[rank];
      const Closing* const closing = place < count ? nullptr : &closings_[place - count];
      visit(closing == nullptr ? log_->events[place] : closing->event,
            closing == nullptr ? EventIndex{place} : closing->gap);
    }
  }

 private:
  struct Closing {
    log::Event event;
    EventIndex gap;
  };

  void close_at_gaps();

  const log::Log* log_;
  /// The replay order, as indexes into the log's events followed by `closings_`. Empty when it is the file's order.
  std::vector<std::uint32_t> places_;
  std::vector<Closing> closings_;
  std::vector<log::Finding> findings_;
  std::uint32_t kinds_ = 0;
  Time first_time_{};
  Time last_time_{};
};

}  // namespace ringside::analysis
