// Which line of the program made a call, past the standard library's own frames.
//
// Unwinding takes microseconds, so it is done once for each return address. One that lies in a locking function of the
// library is remembered with the size of that function's frame, and is from then on stepped over with one load.
#pragma once

#include <cstdint>

#include "record/preload/thread_log.hpp"

namespace ringside::preload {

struct Caller {
  const char* return_address;
  const char* stack_pointer;  ///< As it was at the call.
};

/// Defines the site when it is new. Zero when there is no room for more.
std::uint32_t site_of(Caller caller, ThreadLog& log) noexcept;

}  // namespace ringside::preload

/// In a hook: who called it.
#define RINGSIDE_CALLER                                                                                    \
  ::ringside::preload::Caller {                                                                            \
    static_cast<const char*>(__builtin_return_address(0)), static_cast<const char*>(__builtin_dwarf_cfa()) \
  }
