#pragma once

#include <cstdint>

namespace ringside::symbols {

/// One call on a stack, with the registers that its local variables are found from.
struct Frame {
  std::uintptr_t pc = 0;  ///< Inside the call, or the faulting instruction.
  std::uintptr_t stack_pointer = 0;
  std::uintptr_t frame_pointer = 0;
};

}  // namespace ringside::symbols
