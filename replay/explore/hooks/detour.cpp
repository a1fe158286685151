#include "explore/hooks/detour.hpp"

#include <cpuid.h>

#include <array>

#include "explore/hooks/hook.hpp"

using namespace ringside::explorer;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
extern const char ringside_gates[];
[[gnu::used]] constinit Address ringside_gate_targets[kGateCount]{};
[[gnu::used]] constinit bool ringside_has_xsave = false;
}
// NOLINTEND(readability-identifier-naming)

// 0xe7 asks xsave for the x87, SSE, AVX and AVX-512 registers, which take less than 3,072 bytes. For an
// instruction that space is cleared first, since it is compared between the rounds of a spin.
asm(R"(
  .pushsection .text
  .macro ringside_detour handler, clears=0
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  pushfq
  .irp register, r15, r14, r13, r12, rbx, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
  push %\register
  .endr
  mov %rsp, %rsi
  sub $3072, %rsp
  and $-64, %rsp
  .if \clears
  mov %rsp, %rdi
  mov %rsi, %rcx
  sub %rsp, %rcx
  xor %eax, %eax
  cld
  rep stosb
  .endif
  mov %rsi, %rdi
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  movq $0, \offset(%rsp)
  .endr
  mov $0xe7, %eax
  xor %edx, %edx
  cmpb $0, ringside_has_xsave(%rip)
  je 1f
  xsave (%rsp)
  call \handler
  mov $0xe7, %eax
  xor %edx, %edx
  xrstor (%rsp)
  jmp 2f
1:
  fxsave (%rsp)
  call \handler
  fxrstor (%rsp)
2:
  lea -120(%rbp), %rsp
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
  pop %\register
  .endr
  add $40, %rsp
  popfq
  pop %rbp
  .cfi_def_cfa %rsp, 8
  .cfi_same_value %rbp
  .endm

  .globl ringside_instruction, ringside_gates
  .type ringside_instruction, @function
ringside_instruction:
  .cfi_startproc
  pushfq
  .cfi_def_cfa_offset 16
  cmpq $0, %fs:_ZN8ringside8explorer14current_threadE@tpoff
  jne 4f
  popfq
  .cfi_def_cfa_offset 8
  ret
4:
  .cfi_def_cfa_offset 16
  popfq
  .cfi_def_cfa_offset 8
  ringside_detour ringside_on_instruction, 1
  ret
  .cfi_endproc

  .balign 16
ringside_gates:
  .cfi_startproc
  .set .Lgate, 0
  .rept 4096
  mov $.Lgate, %r11d
  jmp .Lpass_gate
  .balign 16
  .set .Lgate, .Lgate + 1
  .endr
.Lpass_gate:
  cmpq $0, %fs:_ZN8ringside8explorer14current_threadE@tpoff
  je 3f
  ringside_detour ringside_on_gate
3:
  jmp *ringside_gate_targets(, %r11, 8)
  .cfi_endproc
  .popsection
)");

namespace ringside::explorer {
namespace {

constexpr int kStackPointer = 4;

template <typename Registers>
auto* slot_of(Registers& saved, int number) {
  const std::array slots{&saved.rax,
                         &saved.arguments[3],
                         &saved.arguments[2],
                         &saved.callee_saved[0],
                         &saved.caller,
                         &saved.frame_pointer,
                         &saved.arguments[1],
                         &saved.arguments[0],
                         &saved.arguments[4],
                         &saved.arguments[5],
                         &saved.r10,
                         &saved.gate,
                         &saved.callee_saved[1],
                         &saved.callee_saved[2],
                         &saved.callee_saved[3],
                         &saved.callee_saved[4]};
  return slots[number];
}

}  // namespace

Address SavedRegisters::general(int number) const {
  return number == kStackPointer ? address_of(&caller + 1) : *slot_of(*this, number);
}

void SavedRegisters::clear(int number) {
  if (number != kStackPointer) *slot_of(*this, number) = 0;
}

Address open_gate(std::size_t number, Address function) {
  constexpr std::size_t kGateBytes = 16;
  ringside_gate_targets[number] = function;
  return address_of(ringside_gates) + number * kGateBytes;
}

void find_saved_state() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  ringside_has_xsave = (ecx & bit_OSXSAVE) != 0;
}

}  // namespace ringside::explorer

extern "C" {

[[gnu::used]] void ringside_on_gate(const SavedRegisters* call) { on_import_call(*body_thread(), *call); }

[[gnu::used]] void ringside_on_instruction(SavedRegisters* registers) { on_instruction(*body_thread(), *registers); }
}
