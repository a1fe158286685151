// What a run tells the search: the sites that it came to, and which followed which on one object.
#pragma once

#include "hunt/runtime/scheduler.hpp"

namespace ringside::hunt {

Site site_of(const Thread& self, Caller caller) noexcept;
/// Returns whether this run had not come to it yet.
bool record_visit(Site site) noexcept;
/// The thread does the operation of its latest step now.
void record_use(const Thread& self, Access access) noexcept;
/// Null when no thread has written the object of this thread's step, as far as is remembered.
const LastUse* last_use_of(const Thread& thread) noexcept;

}  // namespace ringside::hunt
