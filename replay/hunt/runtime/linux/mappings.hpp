// The rows that map memory.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long map_memory(Call& call);
long protect_memory(Call& call);
/// msync and munmap.
long write_mapping_back(Call& call);
long lock_all_memory(Call& call);

}  // namespace ringside::hunt
