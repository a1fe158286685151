#pragma once

#include <cstdint>
#include <vector>

#include "log/event.hpp"

namespace ringside::analysis {

/// Knows which threads have had a gap. Such a thread may hold locks that the log does not show it taking.
class GapTracker {
 public:
  explicit GapTracker(std::uint32_t threads) : has_had_gap_(threads) {}

  /// Takes events in replay order. A `start` begins a new thread under the same name, which has had no gap.
  void observe(const log::Event& event) {
    if (event.kind() == log::EventKind::gap) has_had_gap_[raw(event.thread)] = true;
    if (event.kind() == log::EventKind::start) has_had_gap_[raw(event.thread)] = false;
  }

  [[nodiscard]] bool has_had_gap(ThreadId thread) const { return has_had_gap_[raw(thread)]; }

 private:
  std::vector<bool> has_had_gap_;
};

}  // namespace ringside::analysis
