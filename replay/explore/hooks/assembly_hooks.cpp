// Instructions that the compiler does not instrument: inline assembly, streaming stores and the processor's fences.
// cmake/assembler/ puts a call before each. The instruction is decoded, its events are made, and then it runs for real
// on the value that its event read, which leaves the registers and the flags right.
//
// They get the order that x86 gives: a load acquires, a store releases, and a locked instruction is a full fence too.
#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

#include <fmt/format.h>

#include "explore/hooks/detour.hpp"
#include "explore/hooks/hook.hpp"
#include "interpose/sanitizer_interface.hpp"

namespace ringside::explorer {
namespace {

struct Instruction {
  ZydisDecodedInstruction decoded{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
};

const Instruction& instruction_at(Address pc) {
  static std::unordered_map<Address, Instruction>& known = *new std::unordered_map<Address, Instruction>;
  const auto [entry, is_new] = known.try_emplace(pc);
  if (is_new) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, pointer_to(pc), ZYDIS_MAX_INSTRUCTION_LENGTH,
                                             &entry->second.decoded, entry->second.operands.data())))
      entry->second = {};
  }
  return entry->second;
}

Value truncated(Value value, std::size_t size) {
  return size >= sizeof(Value) ? value : value & ((Value{1} << size * 8) - 1);
}

/// The operation on these bytes, or on the wider atomic that they are a part of.
Operation on_bytes(Operation operation, Range range) {
  const Range whole = Runtime::current().memory().assembly_rules().atomic_around(range);
  // A bad pointer must fault here, on the fiber.
  static_cast<void>(*pointer_to<volatile char>(range.begin));
  operation.address = whole.begin;
  operation.size = static_cast<std::uint16_t>(whole.size());
  operation.is_x86 = true;
  if (whole.size() != range.size()) {
    operation.part_offset = static_cast<std::uint8_t>(range.begin - whole.begin);
    operation.part_size = static_cast<std::uint8_t>(range.size());
    if (operation.action == Action::store) operation.action = Action::exchange;
  }
  return operation;
}

void load_as_x86(Thread& thread, Range range, Address pc) {
  const Operation load =
      on_bytes({.pc = pc, .action = Action::load, .order = Order::acquire, .failure_order = Order::acquire}, range);
  lend_value(thread, load, perform(thread, load).seen);
}

void store_as_x86(Thread& thread, Range range, Address pc) {
  open_store(thread, on_bytes({.pc = pc, .action = Action::store, .order = Order::release}, range), range);
}

class InstructionModel {
 public:
  InstructionModel(Thread& thread, SavedRegisters& registers)
      : thread_(thread),
        registers_(registers),
        instruction_(instruction_at(registers.caller)),
        mnemonic_(instruction_.decoded.mnemonic) {}

  void run() {
    if (mnemonic_ == ZYDIS_MNEMONIC_MFENCE && !replays_version_below(2)) full_fence();
    if (mnemonic_ == ZYDIS_MNEMONIC_SFENCE) Runtime::current().drain_streaming_stores(thread_);
    if (replays_version_below(3)) return;
    if (mnemonic_ == ZYDIS_MNEMONIC_SYSCALL || mnemonic_ == ZYDIS_MNEMONIC_INVALID) refuse_instruction();
    const auto is_memory = [](const ZydisDecodedOperand& operand) {
      return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN;
    };
    const auto memory = std::ranges::find_if(instruction_.operands, is_memory);
    if (memory == instruction_.operands.end()) return;
    if (!has_one_plain_range(*memory)) refuse_instruction();
    access(*memory);
  }

 private:
  [[noreturn]] void refuse_instruction() const {
    refuse(thread_, fmt::format("the instruction {}", ZydisMnemonicGetString(mnemonic_)), "runs it");
  }

  /// False for a gather, a masked move or a string instruction.
  [[nodiscard]] bool has_one_plain_range(const ZydisDecodedOperand& memory) const {
    const ZydisDecodedInstruction& decoded = instruction_.decoded;
    return memory.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT && memory.mem.type == ZYDIS_MEMOP_TYPE_MEM &&
           memory.size != 0 && decoded.avx.mask.mode <= ZYDIS_MASK_MODE_DISABLED &&
           !std::string_view(ZydisMnemonicGetString(mnemonic_)).starts_with("vmaskmov") &&
           !std::string_view(ZydisMnemonicGetString(mnemonic_)).starts_with("vpmaskmov");
  }

  [[nodiscard]] static int number_of(ZydisRegister name) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
  }

  [[nodiscard]] Address value_of(ZydisRegister name) const {
    if (name == ZYDIS_REGISTER_NONE) return 0;
    if (name == ZYDIS_REGISTER_RIP) return registers_.caller + instruction_.decoded.length;
    const bool is_high_byte = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
    return registers_.general(number_of(name)) >> (is_high_byte ? 8 : 0);
  }

  /// The first operand that is a general register or a constant.
  [[nodiscard]] std::optional<Address> source() const {
    for (const ZydisDecodedOperand& operand :
         std::span(instruction_.operands).first(instruction_.decoded.operand_count_visible)) {
      if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return operand.imm.value.u;
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value <= ZYDIS_REGISTER_R15)
        return value_of(operand.reg.value);
    }
    return std::nullopt;
  }

  [[nodiscard]] Range range_of_operand(const ZydisDecodedOperand& memory) const {
    const std::size_t size = memory.size / 8;
    Address address = value_of(memory.mem.base) + value_of(memory.mem.index) * memory.mem.scale +
                      static_cast<Address>(memory.mem.disp.value);
    if (memory.mem.segment == ZYDIS_REGISTER_FS) address += address_of(__builtin_thread_pointer());
    // A bit's number in a register may lie outside the word.
    if (instruction_.decoded.meta.category == ZYDIS_CATEGORY_BITBYTE &&
        instruction_.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const int unused = 64 - memory.size;
      const std::int64_t bit = static_cast<std::int64_t>(*source() << unused) >> unused;
      address += static_cast<Address>(bit >> 3) & ~(size - 1);
    }
    return {address, address + size};
  }

  /// Lets FailedRounds compare all the thread's registers at the next event, so that a spin is recognised.
  void show_state() const { thread_.rounds.watch_from(registers_.lowest_saved()); }

  void full_fence() const {
    show_state();
    perform(thread_, {.pc = registers_.caller, .action = Action::fence, .order = Order::seq_cst, .is_x86 = true});
  }

  [[nodiscard]] Operation locked_update(std::size_t size) const {
    const Value operand = truncated(source().value_or(0), size);
    const Value bit = Value{1} << operand % (size * 8);
    const auto pair = [&](ZydisRegister high, ZydisRegister low) {
      return truncated(value_of(high), size / 2) << size * 4 | truncated(value_of(low), size / 2);
    };
    const auto update = [&](Action action, Value value, Value expected = 0) {
      return Operation{.operand = truncated(value, size),
                       .expected = truncated(expected, size),
                       .pc = registers_.caller,
                       .action = action,
                       .order = Order::acq_rel,
                       .failure_order = Order::acquire};
    };
    switch (mnemonic_) {
      case ZYDIS_MNEMONIC_XCHG: return update(Action::exchange, operand);
      case ZYDIS_MNEMONIC_XADD:
      case ZYDIS_MNEMONIC_ADD: return update(Action::fetch_add, operand);
      case ZYDIS_MNEMONIC_SUB: return update(Action::fetch_sub, operand);
      case ZYDIS_MNEMONIC_INC: return update(Action::fetch_add, 1);
      case ZYDIS_MNEMONIC_DEC: return update(Action::fetch_sub, 1);
      case ZYDIS_MNEMONIC_AND: return update(Action::fetch_and, operand);
      case ZYDIS_MNEMONIC_OR: return update(Action::fetch_or, operand);
      case ZYDIS_MNEMONIC_XOR: return update(Action::fetch_xor, operand);
      case ZYDIS_MNEMONIC_NOT: return update(Action::fetch_xor, ~Value{0});
      case ZYDIS_MNEMONIC_BTS: return update(Action::fetch_or, bit);
      case ZYDIS_MNEMONIC_BTR: return update(Action::fetch_and, ~bit);
      case ZYDIS_MNEMONIC_BTC: return update(Action::fetch_xor, bit);
      case ZYDIS_MNEMONIC_CMPXCHG: return update(Action::compare_exchange, operand, value_of(ZYDIS_REGISTER_RAX));
      case ZYDIS_MNEMONIC_CMPXCHG8B:
      case ZYDIS_MNEMONIC_CMPXCHG16B:
        return update(Action::compare_exchange, pair(ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RBX),
                      pair(ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RAX));
      default: refuse_instruction();
    }
  }

  void access_with_lock(const ZydisDecodedOperand& memory, Range range) const {
    const Operation update = on_bytes(locked_update(range.size()), range);
    full_fence();
    // `lock add $0, (%rsp)` is the usual way to write a fence.
    const bool changes_nothing =
        update.operand == 0 && (update.action == Action::fetch_add || update.action == Action::fetch_or);
    if (memory.mem.base == ZYDIS_REGISTER_RSP && changes_nothing) return;
    show_state();
    const Value seen = perform(thread_, update).seen;
    // No show_state() for this fence. A round cannot end here, since the value that was read is not in the registers
    // yet.
    perform(thread_,
            {.operand = 1, .pc = registers_.caller, .action = Action::fence, .order = Order::seq_cst, .is_x86 = true});
    lend_value(thread_, update, seen);
  }

  // Zeroes a load's destination register. Its dead old value would make the first round of a spin differ from the next.
  void clear_destination(const ZydisDecodedOperand& memory) const {
    const ZydisDecodedOperand& destination = instruction_.operands[0];
    if (mnemonic_ != ZYDIS_MNEMONIC_MOV || destination.size < 32) return;
    const int number = number_of(destination.reg.value);
    if (number != number_of(memory.mem.base) && number != number_of(memory.mem.index)) registers_.clear(number);
  }

  void access(const ZydisDecodedOperand& memory) const {
    const Range range = range_of_operand(memory);
    const std::string_view name = ZydisMnemonicGetString(mnemonic_);
    const bool reads = (memory.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    const bool writes = (memory.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (name.find("movnt") != std::string_view::npos || name.ends_with("lddqu")) {
      return writes ? Runtime::current().store_streaming(thread_, range)
                    : Runtime::current().access(thread_, range, Touch::read);
    }
    if (Runtime::current().memory().assembly_rules().note_assembly()) Runtime::current().abandon(thread_);
    if (mnemonic_ == ZYDIS_MNEMONIC_XCHG || (instruction_.decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0)
      return access_with_lock(memory, range);
    if (range.size() > sizeof(Value)) refuse_instruction();
    if (reads) {
      clear_destination(memory);
      show_state();
      load_as_x86(thread_, range, registers_.caller);
    }
    if (writes) store_as_x86(thread_, range, registers_.caller);
  }

  Thread& thread_;
  SavedRegisters& registers_;
  const Instruction& instruction_;
  ZydisMnemonic mnemonic_;
};

[[gnu::always_inline]] inline void volatile_access(Range range, Touch touch, Address site) {
  Thread* const thread = body_thread();
  if (thread == nullptr) return;
  const InsideExplorer inside;
  AssemblyRules& rules = Runtime::current().memory().assembly_rules();
  if (rules.note_volatile()) Runtime::current().abandon(*thread);
  if (!rules.learned().volatile_is_atomic || range.size() > sizeof(Address))
    return plain_access(*thread, range, touch, site);
  if (touch == Touch::write) return store_as_x86(*thread, range, site);
  thread->rounds.watch_from_hook(address_of(__builtin_frame_address(0)));
  load_as_x86(*thread, range, site);
}

}  // namespace

void on_instruction(Thread& thread, SavedRegisters& registers) {
  constexpr std::uint64_t kWorkOfADetour = 20;
  const InsideExplorer inside;
  Runtime::current().add_work(kWorkOfADetour);
  // The flags of the last round would make a spin's state differ, and inline assembly may overwrite them anyway.
  const Address flags = std::exchange(registers.flags, 0);
  InstructionModel(thread, registers).run();
  registers.flags = flags;
}

}  // namespace ringside::explorer

using namespace ringside::explorer;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define RINGSIDE_VOLATILE_HOOK(name, bytes, touch)                       \
  extern "C" void name(void* pointer) {                                  \
    __builtin_unwind_init();                                             \
    volatile_access(range_of(pointer, bytes), touch, RINGSIDE_CALLER()); \
  }

#define RINGSIDE_VOLATILE_HOOKS(bytes, bits, Word)                                  \
  RINGSIDE_VOLATILE_HOOK(__tsan_volatile_read##bytes, bytes, Touch::read)           \
  RINGSIDE_VOLATILE_HOOK(__tsan_volatile_write##bytes, bytes, Touch::write)         \
  RINGSIDE_VOLATILE_HOOK(__tsan_unaligned_volatile_read##bytes, bytes, Touch::read) \
  RINGSIDE_VOLATILE_HOOK(__tsan_unaligned_volatile_write##bytes, bytes, Touch::write)

RINGSIDE_EACH_WIDTH(RINGSIDE_VOLATILE_HOOKS)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
