// One check from start to finish: the search or the replay, its report, and its schedule file.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <ringside/explore.hpp>

#include "explore/interface/referee.hpp"
#include "explore/run/traps.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

class OrderSites;

/// The accesses of accepted races. For the address of each hook's call, the size of the events that its access becomes.
using RacySites = std::unordered_map<Address, std::uint8_t>;

struct Check {
  detail::Body body{};
  ExploreOptions options;  ///< With its name, seed and shard filled in.
  /// Whether the program is run_checks(), which replays by a command and not by the environment.
  bool has_replay_command = false;
  Referee* referee = nullptr;
  RacySites racy_sites{};   ///< Those that earlier searches have learned.
  std::string how_found{};  ///< A sentence for a failure's report, if the failure was first found by another search.
};

/// There is one Execution, so checks on different threads take turns with it.
class ExplorerLock {
 public:
  explicit ExplorerLock(bool with_watchdog) : traps_(with_watchdog) {}

 private:
  static inline std::mutex mutex;
  std::scoped_lock<std::mutex> lock_{mutex};
  Traps traps_;
};

/// With `sites`, the search records each memory order there, and applies the `weakening` if there is one.
ExploreResult search(const Check& check, OrderSites* sites = nullptr,
                     const std::optional<log::Weakening>& weakening = std::nullopt);
ExploreResult replay(const Check& check, const std::string& path);
OrderAudit audit(const Check& check);

/// A result with the verdict `error`.
ExploreResult error(const Check& check, std::uint64_t executions, const std::string& message,
                    const std::string& note = "");
ExploreResult bad_schedule(const std::string& path, const log::InputError& problem);
std::string describe_warnings(const std::vector<std::string>& warnings);

/// Fills in what the options leave to the environment. Throws std::invalid_argument.
ExploreOptions with_environment(ExploreOptions options);
/// From `I/N`. Throws std::invalid_argument.
ExploreOptions::Shard shard_from(std::string_view text);

}  // namespace ringside::explorer
