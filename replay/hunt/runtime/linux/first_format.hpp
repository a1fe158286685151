// A schedule of format 1 has steps only where the program called one of certain functions of the C library.
#pragma once

namespace ringside::hunt {

/// Before the program's own code runs.
void find_functions_of_first_format() noexcept;
/// Whether the trapped system call was made through one of those functions.
bool was_hooked_in_first_format() noexcept;

}  // namespace ringside::hunt
