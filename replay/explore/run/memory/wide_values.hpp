// Turns the bytes of an atomic into a Value, and back. An atomic that is too large for a Value is represented by a hash
// of its bytes.
#pragma once

#include <cstddef>

#include "explore/model/operation.hpp"

namespace ringside::explorer {

Value value_from(const void* bytes, std::size_t size);
/// The value must have come from value_from(), with the same size, since the last forget_wide_values().
void copy_value(Value value, std::size_t size, void* bytes);
void forget_wide_values();

}  // namespace ringside::explorer
