#pragma once

namespace ringside::hunt {

/// Only one thread runs at a time, and passing the baton within one CPU is several times as fast as waking another.
/// The program is still told that it has Conditions::cpus.
void stay_on_one_cpu() noexcept;

}  // namespace ringside::hunt
