// The runtime's side of ThreadSanitizer's suppressions, which the controller matches.
#pragma once

#include <cstdint>
#include <span>

namespace ringside::hunt {

/// Before the program's own code runs.
void keep_sanitizer_options(char* const* environment) noexcept;
/// For an instrumented program. Returns whether it has any suppressions.
bool find_suppressions() noexcept;
bool ask_whether_suppressed(std::span<const std::uintptr_t> earlier, std::span<const std::uintptr_t> later,
                            std::uintptr_t address) noexcept;

}  // namespace ringside::hunt
