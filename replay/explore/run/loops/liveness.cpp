#include "explore/run/loops/liveness.hpp"

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "explore/run/loops/unwind_entry.hpp"
#include "symbols/process_symbols.hpp"

namespace ringside::explorer {
namespace {

using ByteMask = Liveness::ByteMask;

constexpr ByteMask kWholeRegister = 0xFF;

ZydisRegister whole_of(ZydisRegister part) {
  return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

std::optional<int> callee_saved_number(ZydisRegister part) {
  const ZydisRegister whole = whole_of(part);
  if (whole == ZYDIS_REGISTER_RBX) return 0;
  return whole >= ZYDIS_REGISTER_R12 && whole <= ZYDIS_REGISTER_R15 ? std::optional(1 + whole - ZYDIS_REGISTER_R12)
                                                                    : std::nullopt;
}

ByteMask bytes_of_register(ZydisRegister part) {
  if (part == ZYDIS_REGISTER_BH) return 0b10;
  return static_cast<ByteMask>((1U << ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, part) / 8) - 1);
}

std::string symbol_at(Address function) {
  Dl_info found{};
  if (dladdr(pointer_to(function), &found) != 0 && address_of(found.dli_saddr) == function) return found.dli_sname;
  const symbols::ProcessSymbols::CodePlace place = symbols::ProcessSymbols::instance().place_of(function);
  return place.offset == 0 ? place.symbol : "";
}

bool starts_with_one_of(std::string_view symbol, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return symbol.starts_with(prefix); });
}

}  // namespace

class Liveness::Decoder {
 public:
  explicit Decoder(UnwindEntry entry) : entry_(std::move(entry)) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  }

  std::optional<Liveness> decode() && {
    for (Address address = entry_.code.begin; address < entry_.code.end; address += decoded_.length) {
      if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder_, pointer_to(address), entry_.code.end - address, &decoded_,
                                               operands_.data())))
        return std::nullopt;
      Instruction& instruction = result_.instructions_.emplace_back(Instruction{address});
      if (decoded_.mnemonic == ZYDIS_MNEMONIC_NOP || is_part_of_prologue()) continue;
      for (const ZydisDecodedOperand& operand : std::span(operands_).first(decoded_.operand_count))
        add_operand(operand, instruction);
      add_flow(instruction);
    }
    const auto is_saved = [&](int number) { return std::ranges::count(result_.saved_registers_, number) != 0; };
    const bool is_understood = has_frame_ && !has_unusual_prologue_ && std::ranges::all_of(used_registers_, is_saved);
    return is_understood ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  [[nodiscard]] ZydisRegister register_operand(std::size_t place) const {
    const bool is_register =
        place < decoded_.operand_count_visible && operands_[place].type == ZYDIS_OPERAND_TYPE_REGISTER;
    return is_register ? operands_[place].reg.value : ZYDIS_REGISTER_NONE;
  }

  /// `push rbp`, `mov rbp, rsp`, and the pushes of callee-saved registers. Other instructions may lie between them.
  bool is_part_of_prologue() {
    const ZydisRegister first = register_operand(0);
    const bool pushes = decoded_.mnemonic == ZYDIS_MNEMONIC_PUSH;
    if (is_past_prologue_) return false;
    if (pushes && first == ZYDIS_REGISTER_RBP)
      return has_unusual_prologue_ |= std::exchange(has_pushed_frame_pointer_, true), true;
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_MOV && first == ZYDIS_REGISTER_RBP &&
        register_operand(1) == ZYDIS_REGISTER_RSP)
      return has_frame_ = has_pushed_frame_pointer_;
    if (const std::optional<int> number = callee_saved_number(first); pushes && number && has_frame_)
      return result_.saved_registers_.push_back(*number), true;
    is_past_prologue_ = pushes || first == ZYDIS_REGISTER_RSP || decoded_.meta.category == ZYDIS_CATEGORY_CALL;
    return false;
  }

  void note_read(ZydisRegister part, Instruction& instruction) {
    if (const std::optional<int> number = callee_saved_number(part)) {
      instruction.reads[*number] |= bytes_of_register(part);
      used_registers_.push_back(*number);
    }
  }

  void add_register(const ZydisDecodedOperand& operand, Instruction& instruction) {
    const ZydisRegister part = operand.reg.value;
    const bool only_zeroes = decoded_.mnemonic == ZYDIS_MNEMONIC_XOR && register_operand(0) == register_operand(1);
    const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 && !only_zeroes;
    if (reads) note_read(part, instruction);
    const bool is_stack_address = whole_of(part) == ZYDIS_REGISTER_RSP || whole_of(part) == ZYDIS_REGISTER_RBP;
    if (is_stack_address && reads && operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
        register_operand(0) != ZYDIS_REGISTER_RSP)
      result_.has_unknown_slots_ = true;
    const std::optional<int> number = callee_saved_number(part);
    if (!number) return;
    used_registers_.push_back(*number);
    // A write to the lower half zeroes the upper half.
    if ((operand.actions & ZYDIS_OPERAND_ACTION_WRITE) != 0)
      instruction.overwrites[*number] = operand.size >= 32 ? kWholeRegister : bytes_of_register(part);
  }

  void add_memory(const ZydisDecodedOperand& operand, Instruction& instruction) {
    note_read(operand.mem.base, instruction);
    note_read(operand.mem.index, instruction);
    if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN || register_operand(0) == ZYDIS_REGISTER_RSP) return;
    const bool is_slot = operand.mem.base == ZYDIS_REGISTER_RBP && operand.mem.index == ZYDIS_REGISTER_NONE;
    result_.has_unknown_slots_ |=
        !is_slot && (operand.mem.base == ZYDIS_REGISTER_RBP || operand.mem.base == ZYDIS_REGISTER_RSP ||
                     operand.mem.index == ZYDIS_REGISTER_RBP);
    if (!is_slot) return;
    const std::int64_t offset = operand.mem.disp.value;
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_LEA) {
      result_.lowest_address_taken_ = std::min(result_.lowest_address_taken_, offset);
      if (offset > 0) result_.end_of_arguments_ = std::numeric_limits<std::int32_t>::max();
      return;
    }
    instruction.slot_offset = offset;
    instruction.slot_size = operand.size / 8;
    instruction.reads_slot = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    instruction.overwrites_slot = (operand.actions & ZYDIS_OPERAND_ACTION_WRITE) != 0;
    result_.end_of_arguments_ = std::max(result_.end_of_arguments_, offset + instruction.slot_size);
  }

  void add_operand(const ZydisDecodedOperand& operand, Instruction& instruction) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) add_register(operand, instruction);
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) add_memory(operand, instruction);
  }

  /// The target of a jump or call. 0 if that is taken from a register, or from memory other than the GOT.
  [[nodiscard]] Address destination_of(const Instruction& instruction) const {
    const ZydisDecodedOperand& operand = operands_[0];
    const bool is_in_table = operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP;
    ZyanU64 address = 0;
    if (operand.type != ZYDIS_OPERAND_TYPE_IMMEDIATE && !is_in_table) return 0;
    ZydisCalcAbsoluteAddress(&decoded_, &operand, instruction.address, &address);
    return is_in_table ? *pointer_to<Address>(address) : address;
  }

  static Flow flow_of_call(Address function) {
    static std::unordered_map<Address, Flow>& flows = *new std::unordered_map<Address, Flow>;
    const auto [flow, is_new] = flows.try_emplace(function, Flow::call);
    if (!is_new || function == 0) return flow->second;
    const std::string symbol = symbol_at(function);
    if (starts_with_one_of(symbol, {"__tsan_write", "__tsan_unaligned_write", "__tsan_func_"}) ||
        (symbol.starts_with("__tsan_atomic") && (symbol.ends_with("_load") || symbol.ends_with("_fence"))))
      return flow->second = Flow::transparent_call;
    const bool ends = symbol == "abort" || starts_with_one_of(symbol, {"_Unwind_Resume", "__assert_fail",
                                                                       "_ZN8ringside6detail18requirement_failed",
                                                                       "_ZN8ringside6detail17assumption_failed"});
    return flow->second = ends ? Flow::noreturn_call : Flow::call;
  }

  void add_flow(Instruction& instruction) const {
    const ZydisInstructionCategory category = decoded_.meta.category;
    if (category == ZYDIS_CATEGORY_RET || decoded_.mnemonic == ZYDIS_MNEMONIC_UD2) instruction.flow = Flow::exit;
    if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR) {
      instruction.target = destination_of(instruction);
      instruction.flow = category == ZYDIS_CATEGORY_COND_BR ? Flow::branch : Flow::jump;
      // A jump to another function's start is a tail call. Any other that leaves the function may come back.
      if (entry_.code.contains(instruction.target)) return;
      const bool follows_epilogue = follows_an_epilogue() && instruction.flow == Flow::jump;
      instruction.flow = follows_epilogue ? Flow::exit : Flow::unknown_jump;
    }
    if (category != ZYDIS_CATEGORY_CALL) return;
    instruction.flow = flow_of_call(destination_of(instruction));
    for (const UnwindEntry::LandingPad& pad : entry_.landing_pads) {
      if (instruction.flow == Flow::call && pad.calls.contains(instruction.address)) instruction.target = pad.address;
    }
  }

  [[nodiscard]] bool follows_an_epilogue() const {
    constexpr std::uint8_t kPopFramePointer = 0x5D;
    constexpr std::uint8_t kLeave = 0xC9;
    if (result_.instructions_.size() < 2) return false;
    const std::uint8_t opcode = *pointer_to<std::uint8_t>(result_.instructions_.end()[-2].address);
    return opcode == kPopFramePointer || opcode == kLeave;
  }

  UnwindEntry entry_;
  ZydisDecoder decoder_{};
  ZydisDecodedInstruction decoded_{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_{};
  Liveness result_;
  std::vector<int> used_registers_;
  bool has_pushed_frame_pointer_ = false;
  bool has_frame_ = false;
  bool is_past_prologue_ = false;
  bool has_unusual_prologue_ = false;
};

Liveness* Liveness::at(Address resume) {
  static auto& by_resume = *new std::unordered_map<Address, Liveness*>;
  static auto& by_start = *new std::unordered_map<Address, std::optional<Liveness>>;
  const auto [known, is_new] = by_resume.try_emplace(resume);
  if (!is_new) return known->second;
  std::optional<UnwindEntry> entry = unwind_entry_at(resume - 1);
  if (!entry) return nullptr;
  const auto [function, is_new_function] = by_start.try_emplace(entry->code.begin);
  std::optional<Liveness>& liveness = function->second;
  if (is_new_function) liveness = Decoder(std::move(*entry)).decode();
  return known->second = liveness ? &*liveness : nullptr;
}

std::size_t Liveness::index_of(Address address) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(instructions_, address, {}, &Instruction::address) -
                                  instructions_.begin());
}

// Follows every path from the call that is in progress, for as long as some of the bytes are not overwritten.
template <typename UseOf>
bool Liveness::may_read(Address resume, std::uint32_t question, ByteMask bytes, UseOf use_of) {
  const std::size_t call = index_of(resume) - 1;
  const auto [answer, is_new] = answers_.try_emplace(std::uint64_t{question} << 32 | call << 8 | bytes, true);
  if (!is_new) return answer->second;
  std::vector<ByteMask> followed(instructions_.size());
  std::vector<std::pair<std::size_t, ByteMask>> paths{{call, bytes}};
  while (!paths.empty()) {
    auto [index, left] = paths.back();
    paths.pop_back();
    if (index == instructions_.size() || (left & ~followed[index]) == 0) continue;
    followed[index] |= left;
    const Instruction& instruction = instructions_[index];
    const Use use = use_of(instruction);
    if ((use.reads & left) != 0) return true;
    left &= static_cast<ByteMask>(~use.overwrites);
    const Flow flow = instruction.flow;
    if (flow == Flow::unknown_jump && left != 0) return true;
    if (flow == Flow::exit || flow == Flow::noreturn_call) continue;
    if (instruction.target != 0) paths.emplace_back(index_of(instruction.target), left);
    if (flow != Flow::jump) paths.emplace_back(index + 1, left);
  }
  return answer->second = false;
}

bool Liveness::may_read_register(Address resume, int number, ByteMask bytes) {
  return may_read(resume, static_cast<std::uint32_t>(number), bytes, [&](const Instruction& instruction) {
    return Use{instruction.reads[number], instruction.overwrites[number]};
  });
}

bool Liveness::may_read_slot(Address resume, std::int32_t offset, ByteMask bytes, bool is_cas_expected) {
  const bool is_address_taken = offset + std::bit_width(bytes) > lowest_address_taken_;
  if (has_unknown_slots_ || (is_address_taken && !is_cas_expected)) return true;
  const std::uint32_t question = static_cast<std::uint32_t>(offset) | (is_address_taken ? 1 : 0);
  return may_read(resume, question, bytes, [&](const Instruction& instruction) {
    if (is_address_taken && instruction.flow == Flow::call) return Use{kWholeRegister, 0};
    const std::int64_t first = std::clamp<std::int64_t>(instruction.slot_offset - offset, 0, 8);
    const std::int64_t end = std::clamp<std::int64_t>(instruction.slot_offset + instruction.slot_size - offset, 0, 8);
    const ByteMask used = static_cast<ByteMask>((1U << end) - (1U << first));
    return Use{instruction.reads_slot ? used : ByteMask{}, instruction.overwrites_slot ? used : ByteMask{}};
  });
}

}  // namespace ringside::explorer
