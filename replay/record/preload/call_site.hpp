// Where in the program a call came from. A *site* is a return address, plus some of the callers further out.
//
// Unwinding takes microseconds, so each stack is unwound once and cached, with the stack position of each return
// address. Recognising it again takes one load for each frame.
#pragma once

#include <cstdint>

#include "record/preload/thread_log.hpp"
#include "record/preload/unwind.hpp"

namespace ringside::preload {

/// Both functions define the site if it is new, and return zero when the tables are full.
///
/// For a call that did not have to wait. The site is just the return address, once the recorder has found that to be in
/// the program's own code. Inside a wrapper, it includes enough callers to get past the wrapper.
std::uint32_t site_of(Caller caller, ThreadLog& log) noexcept;
/// A site with the whole call stack.
std::uint32_t stack_of(Caller caller, ThreadLog& log) noexcept;

}  // namespace ringside::preload

/// In a hook: who called it.
#define RINGSIDE_CALLER                                                                                    \
  ::ringside::preload::Caller {                                                                            \
    static_cast<const char*>(__builtin_return_address(0)), static_cast<const char*>(__builtin_dwarf_cfa()) \
  }
