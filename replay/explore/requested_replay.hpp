// The schedule that RINGSIDE_REPLAY names. A run that never takes it ends with status 2, so as not to look like a pass.
#pragma once

#include <optional>
#include <string>

namespace ringside::explorer {

/// The schedule's path, if it was made by this check or `check` is empty, and has not been taken yet; else empty. A
/// schedule that cannot be read goes to the first check that asks, which then reports the error.
std::string take_requested_replay(const std::optional<std::string>& check);

}  // namespace ringside::explorer
