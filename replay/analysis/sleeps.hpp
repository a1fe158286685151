// What threads slept on, and how much of their sleep nothing in the log explains.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <ringside/schedule.hpp>

#include "analysis/spread.hpp"

namespace ringside::analysis {

struct Analysis;

struct ConditionResult {
  Spread sleeps;
  TimeAndCount unfinished;  ///< Up to the exit of its thread, or the end of the log.
  std::uint64_t notifies = 0;

  [[nodiscard]] Duration asleep() const noexcept { return sleeps.total + unfinished.time; }
};

/// The conditions whose names differ only in a suffix such as `#2`.
struct ConditionFamily : ConditionResult {
  std::string name;
  std::uint64_t conditions = 0;
  bool is_futex = false;
  std::map<SiteId, Duration> sleep_sites;
  std::map<SiteId, std::uint64_t> waker_sites;
};

/// Fills in the conditions and their families, and the unexplained sleep. It needs the schedule.
void measure_sleeps(Analysis& result);

}  // namespace ringside::analysis
