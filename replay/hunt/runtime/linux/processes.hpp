// The rows that start and end threads and processes.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

bool has_started_a_thread() noexcept;

long clone_task(Call& call);
long exit_thread(Call& call);
long exit_process(Call& call);
long control_process(Call& call);
long unshare_resources(Call& call);

}  // namespace ringside::hunt
