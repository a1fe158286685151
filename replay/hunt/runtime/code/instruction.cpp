#include "hunt/runtime/code/instruction.hpp"

#include <Zydis/Zydis.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "hunt/protocol/region.hpp"
#include "hunt/runtime/memory/arena.hpp"
#include "interpose/kernel.hpp"

namespace ringside::hunt {
namespace {

/// In the order in which instructions encode them.
constexpr std::array<std::int8_t, 16> kContextRegisters{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                        REG_R12, REG_R13, REG_R14, REG_R15};

struct Slot {
  std::array<std::uint8_t, 40> code;
  std::uintptr_t original;
  greg_t borrowed_value;
  std::int8_t borrowed_register;
  std::uint8_t length;
};

constinit arena::LazyTable<std::array<Slot, kMaxThreads>> slots;

// Too large for a signal's stack. Only the thread with the baton decodes.
constinit ZydisDecoderContext decoder_context{};
constinit ZydisDecodedInstruction decoded{};
constinit std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};

const ZydisDecoder& decoder() noexcept {
  static constinit ZydisDecoder own{};
  static constinit bool is_ready = false;
  if (!is_ready) is_ready = ZYAN_SUCCESS(ZydisDecoderInit(&own, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64));
  return own;
}

/// -1 for any but the sixteen general registers.
int encoding_of(ZydisRegister name) noexcept {
  const int encoding = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
  return encoding >= 0 && encoding < 16 ? encoding : -1;
}

std::int8_t context_register_of(ZydisRegister name) noexcept {
  return encoding_of(name) < 0 ? MemoryInstruction::kNoRegister : kContextRegisters[encoding_of(name)];
}

bool can_be_a_step() noexcept {
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT: return false;
    default:
      // With the bit index in a register, bt and its variants can reach beyond their operand.
      const bool tests_a_far_bit = decoded.meta.category == ZYDIS_CATEGORY_BITBYTE && decoded.raw.imm[0].size == 0 &&
                                   (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) == 0;
      return (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && decoded.raw.modrm.mod != 3 && !tests_a_far_bit &&
             decoded.address_width == 64 &&
             (decoded.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)) == 0;
  }
}

/// The copy is too far from a RIP-relative operand for a 32-bit displacement, so it addresses it through a register.
std::int8_t register_to_borrow() noexcept {
  const bool extends_base = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? decoded.raw.rex.B != 0
                            : decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX  ? decoded.raw.vex.B == 0
                            : decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? decoded.raw.evex.B == 0
                                                                                  : true;
  for (const std::int8_t candidate : {REG_RSI, REG_RDI, REG_RBX}) {
    const auto uses_it = [&](const ZydisDecodedOperand& operand) {
      return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && context_register_of(operand.reg.value) == candidate;
    };
    if (!extends_base && std::ranges::none_of(std::span(operands).first(decoded.operand_count), uses_it))
      return candidate;
  }
  return MemoryInstruction::kNoRegister;
}

MemoryInstruction::Change change_by(ZydisMnemonic mnemonic) noexcept {
  using enum MemoryInstruction::Change;
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_XCHG: return exchange;
    case ZYDIS_MNEMONIC_CMPXCHG:
    case ZYDIS_MNEMONIC_CMPXCHG16B: return compare_exchange;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_XADD: return addition;
    default: return other;
  }
}

}  // namespace

bool MemoryInstruction::will_change(std::uint64_t value, const ucontext_t& context) const noexcept {
  if (!writes || change == Change::other || change == Change::addition) return writes && change == Change::addition;
  const std::uint64_t mask = size >= sizeof value ? ~std::uint64_t{0} : (std::uint64_t{1} << 8 * size) - 1;
  const bool is_equal = (static_cast<std::uint64_t>(context.uc_mcontext.gregs[compared]) & mask) == value;
  return is_equal == (change == Change::compare_exchange);
}

std::uintptr_t MemoryInstruction::operand_in(const ucontext_t& context) const noexcept {
  const auto value_of = [&](std::int8_t name) {
    return name == kNoRegister ? 0 : static_cast<std::uintptr_t>(context.uc_mcontext.gregs[name]);
  };
  return (unused_register != kNoRegister ? end() : value_of(base) + value_of(index) * scale) + displacement;
}

std::optional<MemoryInstruction> decode_memory_instruction(std::uintptr_t address, std::span<const std::uint8_t> code,
                                                           std::uint8_t* length) noexcept {
  const ZyanStatus status =
      ZydisDecoderDecodeInstruction(&decoder(), &decoder_context, code.data(), code.size(), &decoded);
  const std::uint8_t own_length = ZYAN_SUCCESS(status) ? decoded.length : 0;
  if (length != nullptr) *length = own_length;
  if (own_length == 0 || !can_be_a_step() ||
      !ZYAN_SUCCESS(
          ZydisDecoderDecodeOperands(&decoder(), &decoder_context, &decoded, operands.data(), operands.size())))
    return std::nullopt;
  const std::span<const ZydisDecodedOperand> visible = std::span(operands).first(decoded.operand_count_visible);
  const auto operand = std::ranges::find(visible, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
  if (operand == visible.end() || operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || operand->size == 0 ||
      operand->size > 512)
    return std::nullopt;
  const bool is_relative = operand->mem.base == ZYDIS_REGISTER_RIP;
  MemoryInstruction instruction{
      .address = address,
      .length = decoded.length,
      .size = static_cast<std::uint8_t>(operand->size / 8),
      .reads = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
      .writes = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
      .is_locked = (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || decoded.mnemonic == ZYDIS_MNEMONIC_XCHG,
      .change = change_by(decoded.mnemonic),
      .compared =
          context_register_of(decoded.mnemonic == ZYDIS_MNEMONIC_XCHG ? visible[1].reg.value : ZYDIS_REGISTER_RAX),
      .base = context_register_of(operand->mem.base),
      .index = context_register_of(operand->mem.index),
      .scale = operand->mem.scale,
      .displacement = operand->mem.disp.value,
      .modrm_offset = decoded.raw.modrm.offset,
      .unused_register = is_relative ? register_to_borrow() : MemoryInstruction::kNoRegister};
  // Compilers write a fence as a locked `or` of 0 on the stack.
  const bool is_a_fence = instruction.is_locked && decoded.mnemonic == ZYDIS_MNEMONIC_OR &&
                          instruction.base == REG_RSP && decoded.raw.imm[0].size != 0 &&
                          decoded.raw.imm[0].value.u == 0;
  if (is_a_fence || (is_relative && instruction.unused_register == MemoryInstruction::kNoRegister)) return std::nullopt;
  std::copy_n(code.begin(), decoded.length, instruction.bytes.begin());
  return instruction;
}

void run_displaced(const MemoryInstruction& instruction, std::uint32_t slot_number, ucontext_t& context) noexcept {
  greg_t* const registers = context.uc_mcontext.gregs;
  Slot& slot = (*slots)[slot_number];
  slot.original = instruction.address;
  slot.length = instruction.length;
  slot.borrowed_register = instruction.unused_register;
  std::uint8_t* next = std::copy_n(instruction.bytes.begin(), instruction.length, slot.code.data());
  const auto append = [&](std::initializer_list<std::uint8_t> opcode, std::uint64_t word) {
    next = std::ranges::copy(std::bit_cast<std::array<std::uint8_t, 8>>(word), std::ranges::copy(opcode, next).out).out;
  };
  if (slot.borrowed_register != MemoryInstruction::kNoRegister) {
    const int encoding =
        static_cast<int>(std::ranges::find(kContextRegisters, slot.borrowed_register) - kContextRegisters.begin());
    // [rip + displacement] becomes [register + displacement]. A `mov` then gives the register its value back.
    std::uint8_t& modrm = slot.code[instruction.modrm_offset];
    modrm = static_cast<std::uint8_t>(0x80 | (modrm & 0x38) | encoding);
    slot.borrowed_value = registers[slot.borrowed_register];
    registers[slot.borrowed_register] = static_cast<greg_t>(instruction.end());
    append({0x48, static_cast<std::uint8_t>(0xB8 + encoding)}, static_cast<std::uint64_t>(slot.borrowed_value));
  }
  append({0xFF, 0x25, 0, 0, 0, 0}, instruction.end());  // jmp *0(%rip)
  registers[REG_RIP] = reinterpret_cast<greg_t>(slot.code.data());
}

bool is_displaced(const ucontext_t& context) noexcept {
  return slots.is_mapped() && context.uc_mcontext.gregs[REG_RIP] - interpose::address_of(slots->data()) < sizeof *slots;
}

void undo_displacement(ucontext_t& context) noexcept {
  greg_t* const registers = context.uc_mcontext.gregs;
  const std::uintptr_t offset = registers[REG_RIP] - interpose::address_of(slots->data());
  const Slot& slot = (*slots)[offset / sizeof(Slot)];
  registers[REG_RIP] = static_cast<greg_t>(slot.original) + (offset % sizeof(Slot) == 0 ? 0 : slot.length);
  if (slot.borrowed_register != MemoryInstruction::kNoRegister) registers[slot.borrowed_register] = slot.borrowed_value;
}

bool prepare_displacement() noexcept {
  return interpose::system_call(SYS_mprotect, slots->data(), sizeof *slots, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

}  // namespace ringside::hunt
