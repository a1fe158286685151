#pragma once

#include <cstdint>

namespace ringside::cli {

/// Ordered, so that the worst of several is the greatest. `record` passes on any other that its command gave.
enum class ExitStatus : std::uint8_t { fine = 0, check_failed = 1, bad_input = 2 };

}  // namespace ringside::cli
