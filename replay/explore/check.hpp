// One check from start to finish: the search or the replay, its report, and its schedule file.
#pragma once

#include <optional>
#include <string>

#include <ringside/explore.hpp>

#include "explore/order_sites.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

struct Check {
  detail::Body body{};
  ExploreOptions options;  ///< With its name, seed and shard filled in.
  /// Whether the program is run_checks(), which replays by a command and not by the environment.
  bool has_replay_command = false;
};

/// With `sites`, the orders are noted, and weakened if there is a weakening.
ExploreResult search(const Check& check, OrderSites* sites = nullptr,
                     const std::optional<log::Weakening>& weakening = std::nullopt);
ExploreResult replay(const Check& check, const std::string& path);
OrderAudit audit(const Check& check);

/// Fills in what the options leave to the environment. Throws std::invalid_argument.
ExploreOptions with_environment(ExploreOptions options);
/// From `I/N`. Throws std::invalid_argument.
ExploreOptions::Shard shard_from(std::string_view text);

}  // namespace ringside::explorer
