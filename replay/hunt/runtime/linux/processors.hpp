// Only one thread runs at a time, and passing the baton within one CPU is several times as fast as waking another. So a
// run stays on one. The program is still told that it has Conditions::cpus, and finds any affinity that it has set.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

void stay_on_one_cpu() noexcept;
int apparent_cpu(const Task& self) noexcept;
/// Tests wait until a thread's `stat` in /proc says that it sleeps. Every parked thread does, so this corrects the
/// text.
void show_whether_it_runs(std::span<char> text) noexcept;

// Rows.
long get_affinity(Call& call);
long set_affinity(Call& call);
long get_cpu(Call& call);
long get_policy(Call& call);
long set_policy(Call& call);
long yield_processor(Call& call);

}  // namespace ringside::hunt
