#include "interpose/cloning.hpp"

#include <sched.h>

#include <cstring>

#include "interpose/module.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] long ringside_clone_from_frame(const long* words, void* argument, void* start);
extern "C" [[gnu::visibility("hidden")]] long ringside_clone_keeping_stack(const long* words, void* room,
                                                                           std::uintptr_t end);
// NOLINTEND(readability-identifier-naming)

asm(R"(
.text
.macro ringside_clone words
  mov 32(\words), %r8
  mov 24(\words), %r10
  mov 16(\words), %rdx
  mov 8(\words), %rsi
  mov (\words), %rdi
  mov $56, %eax
  syscall
.endm

# The child's stack pointer starts at the copy of the frame, where rt_sigreturn expects it.
.globl ringside_clone_from_frame
.hidden ringside_clone_from_frame
ringside_clone_from_frame:
  push %rbx
  mov %rsi, %r9
  mov %rdx, %rbx
  ringside_clone %rdi
  test %rax, %rax
  jz 1f
  pop %rbx
  ret
1:
  mov %r9, %rdi
  mov %rsp, %rsi
  call *%rbx
  mov $15, %eax
  syscall

.globl ringside_clone_keeping_stack
.hidden ringside_clone_keeping_stack
ringside_clone_keeping_stack:
  push %rbx
  push %r12
  mov %rdi, %r9
  mov %rsi, %rbx
  mov %rdx, %r12
  sub %rsp, %r12
  mov %rbx, %rdi
  mov %rsp, %rsi
  mov %r12, %rcx
  rep movsb
  ringside_clone %r9
  test %rax, %rax
  jz 1f
  mov %rsp, %rdi
  mov %rbx, %rsi
  mov %r12, %rcx
  rep movsb
1:
  pop %r12
  pop %rbx
  ret
.purgem ringside_clone
)");

namespace ringside::interpose {
namespace {

std::uintptr_t end_of(const ucontext_t& frame) noexcept {
  return address_of(frame.uc_mcontext.fpregs) + vector_state_bytes(frame);
}

}  // namespace

CloneCall::CloneCall(const SystemCall& call) noexcept {
  if (call.number == SYS_vfork) flags |= CLONE_VM | CLONE_VFORK;
  if (call.number != SYS_clone) return;
  flags = call.size(0);
  stack = call.size(1);
  parent_id = call.pointer<int>(2);
  child_id = call.pointer<int>(3);
  thread_pointer = call.size(4);
}

UnwindableClone::UnwindableClone(const CloneCall& clone, ucontext_t& frame) noexcept
    : registers_(frame.uc_mcontext.gregs), code_(registers_[REG_RIP]), stack_(registers_[REG_RSP]) {
  if (clone.stack == 0 || !library_name_of(pointer_to(code_)).ends_with("/libc.so.6")) return;
  registers_[REG_RIP] = *pointer_to<greg_t>(stack_) - 1;
  registers_[REG_RSP] += sizeof(greg_t);
}

long clone_from_frame(const CloneCall& clone, const ucontext_t& frame, void* argument,
                      void (*start)(void* argument, ucontext_t& frame)) noexcept {
  const std::uintptr_t vectors = (clone.stack - vector_state_bytes(frame)) / 64 * 64;
  std::memcpy(pointer_to(vectors), frame.uc_mcontext.fpregs, vector_state_bytes(frame));
  ucontext_t& copy = *pointer_to<ucontext_t>(vectors - (kKernelContextBytes + 15) / 16 * 16);
  std::memcpy(static_cast<void*>(&copy), &frame, kKernelContextBytes);
  copy.uc_mcontext.fpregs = pointer_to<_libc_fpstate>(vectors);
  copy.uc_mcontext.gregs[REG_RAX] = 0;
  copy.uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(clone.stack);
  copy.uc_stack = {.ss_flags = SS_DISABLE};
  return ringside_clone_from_frame(clone.on_the_same_stack().with(1, &copy).words, argument,
                                   reinterpret_cast<void*>(start));
}

[[gnu::noinline]] std::size_t stack_to_keep(const ucontext_t& frame) noexcept {
  constexpr std::size_t kForTheCallItself = 1024;
  return end_of(frame) - address_of(__builtin_frame_address(0)) + kForTheCallItself;
}

long clone_keeping_stack(const CloneCall& clone, const ucontext_t& frame, void* room) noexcept {
  return ringside_clone_keeping_stack(clone.on_the_same_stack().words, room, end_of(frame));
}

}  // namespace ringside::interpose
