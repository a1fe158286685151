// Carrying out a clone from the handler of the signal that trapped it. The child must end up in the program, just after
// the call, with the registers that the signal's frame holds.
#pragma once

#include "interpose/kernel.hpp"

namespace ringside::interpose {

/// Also fork and vfork.
struct CloneCall {
  explicit CloneCall(const SystemCall& call) noexcept;

  [[nodiscard]] bool has(unsigned long flag) const noexcept { return (flags & flag) != 0; }
  [[nodiscard]] SystemCall on_the_same_stack() const noexcept {
    return call_of(SYS_clone, flags, 0, parent_id, child_id, thread_pointer);
  }

  unsigned long flags = SIGCHLD;
  std::uintptr_t stack = 0;
  int* parent_id = nullptr;
  int* child_id = nullptr;
  std::uintptr_t thread_pointer = 0;
};

/// glibc's clone() has no unwind information at its system call. While one of these lives, the frame shows its caller.
class UnwindableClone {
 public:
  UnwindableClone(const CloneCall& clone, ucontext_t& frame) noexcept;
  UnwindableClone(const UnwindableClone&) = delete;
  UnwindableClone& operator=(const UnwindableClone&) = delete;
  ~UnwindableClone() { registers_[REG_RIP] = code_, registers_[REG_RSP] = stack_; }

 private:
  greg_t* registers_;
  greg_t code_;
  greg_t stack_;
};

/// For a child that shares the memory. It calls `start` with a copy of the frame on its own stack, and then returns
/// through that copy. Returns only in the parent.
long clone_from_frame(const CloneCall& clone, const ucontext_t& frame, void* argument,
                      void (*start)(void* argument, ucontext_t& frame)) noexcept;

/// How much room clone_keeping_stack() needs, when it is called by the same function.
std::size_t stack_to_keep(const ucontext_t& frame) noexcept;
/// For CLONE_VFORK. The child returns on its parent's stack and spoils it, so the parent puts it back from `room`, up
/// to the end of the frame. All signals must be blocked.
long clone_keeping_stack(const CloneCall& clone, const ucontext_t& frame, void* room) noexcept;

}  // namespace ringside::interpose
