// Performs a trapped clone call from inside the SIGSYS handler. The child must resume in the program, just after the
// call, with the registers saved in the signal frame.
#pragma once

#include "interpose/kernel.hpp"

namespace ringside::interpose {

/// The arguments of a clone, fork or vfork call.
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

/// glibc's clone() has no unwind information at its system call. While this object lives, the signal frame is altered
/// to show clone()'s caller instead.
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

/// For a child that shares the address space. The child calls `start` with a copy of the signal frame on its new stack,
/// and then resumes the program from that copy. This function returns only in the parent.
long clone_from_frame(const CloneCall& clone, const ucontext_t& frame, void* argument,
                      void (*start)(void* argument, ucontext_t& frame)) noexcept;

/// The size of `room` for clone_keeping_stack(). Call both from the same function.
std::size_t stack_to_keep(const ucontext_t& frame) noexcept;
/// For CLONE_VFORK. The child runs on its parent's stack and overwrites it. So the parent saves the stack, up to the
/// end of the signal frame, in `room` and restores it afterwards. All signals must be blocked.
long clone_keeping_stack(const CloneCall& clone, const ucontext_t& frame, void* room) noexcept;

}  // namespace ringside::interpose
