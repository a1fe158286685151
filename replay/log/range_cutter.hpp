#pragma once

#include <map>
#include <optional>

#include "log/gap_closer.hpp"
#include "log/log.hpp"

namespace ringside::log {

/// A range of time, from a log's first event. Both ends are included.
struct Range {
  Duration from{};
  Duration to{~std::uint64_t{0}};
  /// Reads on after `to`, for the names of locks and threads that appear only there.
  bool needs_all_names = false;
};

/// The range starts after the end of the log, or after its own end.
class EmptyRange : public std::exception {
 public:
  explicit EmptyRange(Duration length) noexcept : log_length(length) {}
  Duration log_length;
};

/// Keeps the events in a range of time. Anything that is open at the start of the range is made to begin there.
class RangeCutter {
 public:
  explicit RangeCutter(Range range) noexcept : range_(range) {}

  /// Takes events in order of time.
  void add(const Event& event);
  /// Whether the rest of the log can be skipped. Threads that share a ring may write slightly out of order, so reading
  /// goes on past the range for one second or 250,000 events.
  [[nodiscard]] bool has_enough() const noexcept {
    return !range_.needs_all_names && range_.from <= range_.to &&
           (length_ > range_.to + Duration{1'000'000'000} || past_end_ > 250'000);
  }
  /// Replaces the log's events. Throws EmptyRange.
  void finish(Log& log) &&;

 private:
  [[nodiscard]] Time time_at(Duration offset) const noexcept;
  void follow_scheduler(const Event& event);
  void open();

  Range range_;
  std::optional<Time> first_time_;
  Duration length_{};
  GapCloser gaps_;
  std::map<CpuId, Event> entries_;  ///< Each CPU's last switch before the range.
  std::map<ThreadId, OffCpuState> off_cpu_;
  bool is_open_ = false;
  std::uint64_t past_end_ = 0;
  EventStore kept_;
};

}  // namespace ringside::log
