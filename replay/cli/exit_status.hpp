#pragma once

#include <cstdint>

namespace ringside::cli {

/// `record` may also exit with any other status, which is that of the command it ran.
enum class ExitStatus : std::uint8_t { fine = 0, check_failed = 1, bad_input = 2 };

/// Bad input outweighs a failed check.
constexpr ExitStatus worse_of(ExitStatus first, ExitStatus second) noexcept {
  return first == ExitStatus::fine || second == ExitStatus::bad_input ? second : first;
}

}  // namespace ringside::cli
