#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "log/log.hpp"
#include "log/progress.hpp"

namespace ringside::check {

/// A log's events in the order they replay: by time, and ties in file order.
class TimeOrder {
 public:
  explicit TimeOrder(const log::Log& log, log::Progress progress = {});

  /// One out_of_order for each event that is earlier than one before it.
  [[nodiscard]] const std::vector<log::Finding>& findings() const noexcept { return findings_; }
  /// Whether the log has any event of this kind, which spares a pass over those that have none.
  [[nodiscard]] bool has(log::EventKind kind) const noexcept { return (kinds_ >> raw(kind) & 1) != 0; }
  [[nodiscard]] Time first_time() const noexcept { return time_at(0); }
  [[nodiscard]] Time last_time() const noexcept { return time_at(log_.events.size() - 1); }

  /// Calls `visit(event, index in the log)`.
  template <typename Visitor>
  void for_each(std::string_view stage, Visitor visit) const {
    constexpr std::uint32_t kProgressStep = 1U << 16;
    const std::uint32_t count = log_.events.size();
    for (std::uint32_t rank = 0; rank < count; ++rank) {
      if (rank % kProgressStep == 0 && progress_) progress_(stage, rank, count);
      const std::uint32_t index = index_at(rank);
      visit(log_.events[index], EventIndex{index});
    }
  }

 private:
  [[nodiscard]] std::uint32_t index_at(std::uint32_t rank) const noexcept {
    return sorted_.empty() ? rank : sorted_[rank];
  }
  [[nodiscard]] Time time_at(std::uint32_t rank) const noexcept {
    return log_.events.empty() ? Time{} : log_.events[index_at(rank)].time;
  }

  const log::Log& log_;
  log::Progress progress_;
  std::vector<std::uint32_t> sorted_;  ///< Empty when the file is in order.
  std::vector<log::Finding> findings_;
  std::uint32_t kinds_ = 0;
};

}  // namespace ringside::check
