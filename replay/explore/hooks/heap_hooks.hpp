#pragma once

#include <string_view>

#include "explore/model/operation.hpp"

namespace ringside::explorer {

/// What to call in place of a function of oneTBB's allocator, so that a body's blocks come from its own heap and have
/// the same addresses in every execution. 0 for any other function. Outside a body the stand-in calls `real`.
Address allocator_stand_in(std::string_view symbol, Address real);

}  // namespace ringside::explorer
