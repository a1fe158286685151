#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ringside/sample.hpp>

#include "check/failure.hpp"
#include "log/finding.hpp"
#include "log/fixture_script.hpp"

namespace ringside::check {

struct RingResult {
  RingCounters counters;
  std::vector<std::vector<std::string>> visits;
};

/// Runs the steps on a real ring, in file order, and checks its invariants after each.
RingResult replay_ring(const log::RingSetup& setup, std::span<const log::RingStep> steps,
                       std::vector<log::Finding>& findings, std::vector<Failure>& failures);

/// The outcomes that the ring's callers saw, counted independently of the ring's own counters.
struct RingTally {
  std::uint64_t reserved = 0;
  std::uint64_t published = 0;
  std::uint64_t refused = 0;
  std::uint64_t abandoned = 0;
};

/// Says how the ring's counters disagree with the tally, if they do.
std::optional<std::string> counter_imbalance(const RingCounters& counters, const RingTally& tally,
                                             std::uint64_t capacity);

}  // namespace ringside::check
