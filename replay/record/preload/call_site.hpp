// Where in the program a call came from. A *site* is a return address and some of the callers outside it.
//
// Unwinding takes microseconds, so a stack is unwound once and then remembered, with where each return address lay. It
// is known again by one load a frame.
#pragma once

#include <cstdint>

#include "record/preload/thread_log.hpp"
#include "record/preload/unwind.hpp"

namespace ringside::preload {

/// These define the site when it is new, and give zero when there is no room for more.
///
/// For a call that did not have to wait. It is the return address alone once the recorder has found that to be in the
/// program's own code; in a wrapper it has enough callers to get past that.
std::uint32_t site_of(Caller caller, ThreadLog& log) noexcept;
/// With the whole stack.
std::uint32_t stack_of(Caller caller, ThreadLog& log) noexcept;

}  // namespace ringside::preload

/// In a hook: who called it.
#define RINGSIDE_CALLER                                                                                    \
  ::ringside::preload::Caller {                                                                            \
    static_cast<const char*>(__builtin_return_address(0)), static_cast<const char*>(__builtin_dwarf_cfa()) \
  }
