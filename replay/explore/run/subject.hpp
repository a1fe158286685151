#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "explore/interface/referee.hpp"
#include "explore/run/memory/accepted_races.hpp"
#include "explore/run/memory/memory.hpp"

namespace ringside::explorer {

/// The body that a search runs, with the options that decide how one execution of it goes.
struct Subject {
  detail::Body body{};
  std::uint32_t spurious_failures = 0;
  /// If set, it sees each atomic operation and fence on its fiber, and may change its orders.
  std::function<void(const Thread&, Operation&)> reorder;
  bool fresh_globals = false;
  bool reuse_addresses = false;
  bool fails_on_leak = false;
  bool is_exhaustive = false;
  bool is_replay = false;
  int schedule_version = log::kScheduleVersion;  ///< The version of the schedule that is replayed.
  bool timeouts_only_when_stuck = false;
  bool leaves_no_trace = false;  ///< Undo every write outside the body, even to variables that collect outcomes.
  std::vector<std::string> trusted_calls;
  std::vector<std::string> accepted_races;
  AcceptedRaces::Sites racy_sites;
  std::uint32_t readers = 0;  ///< See ReaderWords.
  std::set<std::size_t> reused_sizes;
  AssemblyRules::Learned assembly;
  Referee* referee = nullptr;
};

}  // namespace ringside::explorer
