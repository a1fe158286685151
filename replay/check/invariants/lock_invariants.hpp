// Audits lock timelines against the log, through their public queries and in linear time.
//
// It keeps its own ledger of who holds and wants what. At each event it compares the owner, and the sender's state. An
// event can also change the state of other threads. Where there is a history, a census covers those: summed over all
// events, the number of threads that must be holding, or blocking, has to equal the total length of the segments in
// that state.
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

/// Says how the segments fail to be ordered, disjoint, inside the timeline and closed but for the last, if they do.
std::optional<std::string> segment_disorder(std::span<const Segment> segments, std::uint32_t event_count);

}  // namespace ringside::check
