// Threads on real locks, whose events travel through the concurrent ring.
#pragma once

#include <cstdint>
#include <vector>

#include <ringside/sample.hpp>

#include "models/script.hpp"

namespace ringside::stress {

struct WorkloadShape {
  int threads = 0;
  std::uint64_t capacity = 0;
  bool with_broken_lock = false;
};

/// What a thread knew for certain, inside a critical section, at the moment when it logged a mark.
struct Witness {
  std::uint64_t step = 0;          ///< The mark.
  int depth = 0;                   ///< Its exclusive depth, or 0 for a reader.
  std::uint64_t sure_waiters = 0;  ///< A bit for each thread in a blocking exclusive call, which cannot have left it.
  bool had_company = false;        ///< Whether a thread that it should exclude was inside too.
};

struct Recording {
  RingCounters counters;
  models::Script script;  ///< In the order of the ring's positions, with strictly rising times.
  std::vector<Witness> witnesses;
};

/// The most events of one lock operation. A ring needs this many slots for each thread, at least.
inline constexpr std::uint64_t kEventsPerOperation = 7;

/// Does as many operations as are sure to fit in the ring.
Recording record_lock_workload(WorkloadShape shape, std::uint64_t seed, std::uint64_t round);

}  // namespace ringside::stress
