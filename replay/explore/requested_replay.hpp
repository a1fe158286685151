// The schedule that RINGSIDE_REPLAY names. A run that never takes it ends with status 2, so as not to look like a pass.
#pragma once

#include <optional>
#include <string>

namespace ringside::explorer {

/// Its path, once, if it is for this check or none is named; else empty. One that cannot be read goes to the first
/// check, so that the error is seen.
std::string take_requested_replay(const std::optional<std::string>& check);

}  // namespace ringside::explorer
