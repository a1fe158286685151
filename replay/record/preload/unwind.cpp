#include "record/preload/unwind.hpp"

#include <unwind.h>

namespace ringside::preload {
namespace {

struct Walk {
  Caller caller;
  std::size_t most;
  Callers& callers;
  bool has_reached_caller = false;
  std::uint64_t inner_words = 0;  ///< Where the previous frame ended, in words.
  std::array<void*, 5> way_out{};
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Walk* current_walk = nullptr;

_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void* /*unused*/) {
  Walk& walk = *current_walk;
  const std::uint64_t words = (_Unwind_GetCFA(frame) - reinterpret_cast<std::uintptr_t>(walk.caller.stack_pointer)) / 8;
  if (!walk.has_reached_caller) {
    walk.has_reached_caller = words == 0;
    return _URC_NO_REASON;
  }
  // Find this frame's return address on the stack. It lies in the callee's frame, nearly always in the top word.
  for (std::uint64_t place = words; place > walk.inner_words && words <= UINT16_MAX && _Unwind_GetIP(frame) != 0;) {
    const StackSlot slot{--place << 48 | (_Unwind_GetIP(frame) & kAddressMask)};
    if (!is_on_stack(slot, walk.caller.stack_pointer)) continue;
    walk.inner_words = words;
    walk.callers.slots[walk.callers.count++] = slot;
    return walk.callers.count == walk.most ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
  return _URC_END_OF_STACK;
}

}  // namespace

void unwind(Caller caller, std::size_t most, Callers& callers) noexcept {
  Walk walk{caller, most, callers};
  current_walk = &walk;
  if (__builtin_setjmp(walk.way_out.data()) == 0) _Unwind_Backtrace(add_frame, nullptr);
  current_walk = nullptr;
}

}  // namespace ringside::preload

// For code with no unwind table, libgcc reads the instructions to look for a signal trampoline. At the base of a
// fiber's stack that address may be invalid, so jump out of the walk first.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const void* __real__Unwind_Find_FDE(void* address, void* bases);
extern "C" const void* __wrap__Unwind_Find_FDE(void* address, void* bases) {
  using ringside::preload::current_walk;
  const void* const table = __real__Unwind_Find_FDE(address, bases);
  if (table == nullptr && current_walk != nullptr) __builtin_longjmp(current_walk->way_out.data(), 1);
  return table;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
