// Plain reads and writes. Their hook is called before the access, which the body's own code then makes.
//
// In an accepted race, or in code for x86, they must be events, and yet the body's code goes to real memory. So such an
// access stays *open* until the thread's next hook. For a read, the value that its event gets is *lent* to the memory:
// put there until the access is closed. For a write, the new value is then taken out of the memory again, and stored by
// an event.
#pragma once

#include "explore/run/runtime.hpp"

namespace ringside::explorer {

void close_racy_accesses(Thread& thread);
/// These two open an access of x86 code. The store's operand is what the code then writes to the range.
void lend_value(Thread& thread, const Operation& operation, Value seen);
void open_store(Thread& thread, const Operation& store, Range range);
void access_among_racy_sites(Thread& thread, Range range, Touch touch, Address site);

[[gnu::always_inline]] inline void plain_access(Thread& thread, Range range, Touch touch, Address site) {
  Runtime& runtime = Runtime::current();
  if (runtime.races().has_sites() || thread.racy.any_open) [[unlikely]]
    return access_among_racy_sites(thread, range, touch, site);
  runtime.access(thread, range, touch, site);
}

/// An access by a library function, which no accepted race can turn into events.
inline void library_access(Thread& thread, const volatile void* pointer, std::size_t size, Touch touch) {
  if (size != 0) Runtime::current().access(thread, range_of(pointer, size), touch);
}

}  // namespace ringside::explorer
