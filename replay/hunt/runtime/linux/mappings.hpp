// The rows that map memory.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long map_memory(Call& call);
long protect_memory(Call& call);
/// msync and munmap.
long write_mapping_back(Call& call);
long lock_all_memory(Call& call);

/// Whether the address is in a writable mapping of a file, which other processes may share.
bool is_in_mapped_file(std::uintptr_t address) noexcept;

}  // namespace ringside::hunt
