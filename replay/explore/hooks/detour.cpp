#include "explore/hooks/detour.hpp"

#include <cpuid.h>

#include "explore/hooks/hook.hpp"

using namespace ringside::explorer;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
extern const char ringside_gates[];
[[gnu::used]] constinit Address ringside_gate_targets[kGateCount]{};
[[gnu::used]] constinit bool ringside_has_xsave = false;
}
// NOLINTEND(readability-identifier-naming)

// 0xe7 asks xsave for the x87, SSE, AVX and AVX-512 registers, which take less than 3,072 bytes.
asm(R"(
  .pushsection .text
  .macro ringside_detour handler
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  pushfq
  .irp register, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
  push %\register
  .endr
  mov %rsp, %rdi
  sub $3072, %rsp
  and $-64, %rsp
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
  lea -80(%rbp), %rsp
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
  pop %\register
  .endr
  popfq
  pop %rbp
  .cfi_def_cfa %rsp, 8
  .cfi_same_value %rbp
  .endm

  .globl ringside_instruction, ringside_gates
  .type ringside_instruction, @function
ringside_instruction:
  .cfi_startproc
  ringside_detour ringside_on_instruction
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

void full_fence(Thread& thread, Address caller) {
  if (!has_only_first_events()) perform(thread, {.pc = caller, .action = Action::fence, .order = Order::seq_cst});
}

bool exchanges_with_memory(const std::uint8_t* code) {
  constexpr std::uint8_t kOperandSize = 0x66;
  constexpr std::uint8_t kRex = 0x40;
  constexpr std::uint8_t kExchange = 0x86;
  constexpr int kTwoRegisters = 3;
  while (*code == kOperandSize || (*code & 0xF0) == kRex) ++code;
  const bool swaps_registers = (*code & 0xF0) == 0x90 || ((*code & 0xFE) == kExchange && code[1] >> 6 == kTwoRegisters);
  return !swaps_registers;
}

}  // namespace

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

// check_prelude.h says what follows the call: mfence, a lock prefix, or the length of an exchange that came before.
[[gnu::used]] void ringside_on_instruction(const SavedRegisters* registers) {
  constexpr std::uint8_t kLock = 0xF0;
  constexpr std::uint8_t kSecondByteOfFence = 0xAE;
  Thread* const thread = body_thread();
  if (thread == nullptr) return;
  const std::uint8_t* const code = pointer_to<const std::uint8_t>(registers->caller);
  if (code[0] != kLock && code[1] == kSecondByteOfFence) return full_fence(*thread, registers->caller);
  if (code[0] == kLock || exchanges_with_memory(code - code[3]))
    refuse(*thread, "an atomic instruction in inline assembly", "runs it");
}

void ringside_mm_mfence() {
  Thread* const thread = body_thread();
  if (thread == nullptr) return __atomic_thread_fence(__ATOMIC_SEQ_CST);
  full_fence(*thread, RINGSIDE_CALLER());
}
}
