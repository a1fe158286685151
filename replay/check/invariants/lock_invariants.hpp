// Audits lock timelines against the log, through their public queries and in linear time.
//
// It keeps its own ledger of who holds and wants each lock. At each event it compares the owner and the sender's state
// with the timeline's. An event can also change other threads' states. When the timeline keeps a history, a total
// checks those: the number of threads that must be holding (or blocking), summed over all events, must equal the total
// length of the segments in that state.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/observer.hpp"
#include "check/failure.hpp"
#include "log/log.hpp"

namespace ringside::check {

/// Finds at most one failure for each lock. Different locks may be audited on different threads.
class LockAuditor final : public analysis::Observer {
 public:
  explicit LockAuditor(const log::Log& log) : log_(log) {}

  std::unique_ptr<analysis::LockWatcher> watch(LockId lock, const LockTimeline& timeline) override;
  void fail(LockId lock, log::LineNumber line, std::string_view message);
  void report(std::vector<Failure>& failures) const;

 private:
  const log::Log& log_;
  std::mutex mutex_;
  std::map<LockId, Failure> failures_;
};

/// Checks that the segments are ordered, disjoint and inside the timeline, and that only the last is open. Returns the
/// first violation, if any.
std::optional<std::string> segment_disorder(std::span<const Segment> segments, std::uint32_t event_count);

}  // namespace ringside::check
