// The same addresses in every run, where the system will not turn address randomisation off, as in Docker.
//
// What was loaded before the runtime started stays where it is. The heap, later mappings and all stacks are moved to
// addresses below any that the kernel would choose at random.
#pragma once

#include <cstdint>

namespace ringside::hunt {

bool has_address_sanitizer() noexcept;
/// Does nothing when randomisation is off.
void fix_addresses() noexcept;
/// The top of a stack for `main`, or 0 when the kernel's own will do.
std::uintptr_t fixed_stack_top() noexcept;

/// Runs `work`, which must never return, on another stack. To an unwinder, the call stack ends at `work`.
template <typename Work>
[[noreturn]] void run_on_stack(std::uintptr_t top, const Work& work) {
  void (*const call)(const Work*) = [](const Work* argument) { (*argument)(); };
  asm volatile("mov %0, %%rsp; xor %%ebp, %%ebp; push $0; jmp *%1" : : "c"(top), "a"(call), "D"(&work) : "memory");
  __builtin_unreachable();
}

}  // namespace ringside::hunt
