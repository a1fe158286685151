// Audits lock timelines against the log, through their public queries and in linear time.
//
// It keeps its own ledger of who holds and wants what. At each event it compares the owner, and the sender's segments.
// An event can also change the state of other threads. A census covers those: summed over all events, the number of
// threads that must be holding, or blocking, has to equal the total length of the segments in that state.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ringside/lock_timeline.hpp>

#include "check/failure.hpp"
#include "log/log.hpp"

namespace ringside::check {

class LockAudit;

/// Finds at most one failure for each lock. Different locks may be audited on different threads.
class LockAuditor {
 public:
  LockAuditor(const log::Log& log, std::span<const LockTimeline> locks);
  LockAuditor(const LockAuditor&) = delete;
  LockAuditor& operator=(const LockAuditor&) = delete;
  ~LockAuditor();

  /// Takes the lock events in replay order. Each must be in its timeline already.
  void observe(const log::Event& event);
  void finish(LockId lock);
  void report(std::vector<Failure>& failures) const;

 private:
  void fail(LockId lock, log::LineNumber line, std::string_view message);

  const log::Log& log_;
  std::vector<LockAudit> audits_;
};

/// Says how the segments fail to be ordered, disjoint, inside the timeline and closed but for the last, if they do.
std::optional<std::string> segment_disorder(std::span<const Segment> segments, std::uint32_t event_count);

}  // namespace ringside::check
