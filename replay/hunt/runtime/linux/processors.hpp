// Only one thread runs at a time, and passing the baton within one CPU is several times as fast as waking another CPU.
// So a run is pinned to one CPU. The program still sees Conditions::cpus processors, and any affinity that it has set.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

void stay_on_one_cpu() noexcept;
int apparent_cpu(const Task& self) noexcept;
/// Corrects the state in a thread's `stat` from /proc. Tests wait until it says that the thread sleeps, but it says so
/// for every parked thread, even a runnable one.
void show_whether_it_runs(std::span<char> text) noexcept;

// Rows.
long get_affinity(Call& call);
long set_affinity(Call& call);
long get_cpu(Call& call);
long get_policy(Call& call);
long set_policy(Call& call);
long yield_processor(Call& call);

}  // namespace ringside::hunt
