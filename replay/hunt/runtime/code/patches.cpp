#include "hunt/runtime/code/patches.hpp"

#include <sys/mman.h>

#include "hunt/protocol/region.hpp"
#include "hunt/runtime/memory/arena.hpp"
#include "interpose/kernel.hpp"

namespace ringside::hunt {
namespace {

using interpose::pointer_to;

constexpr std::uint8_t kHalt = 0xF4;
constexpr std::uint32_t kMostPatches = 1 << 18;

constinit arena::LazyTable<List<Patch, kMostPatches>> patches;
/// A hash table of indices into `patches`, from 1. Nearby addresses hash nearby, so a small program touches few pages.
constinit arena::LazyTable<std::array<std::uint32_t, 4 * kMostPatches>> patch_indices;

std::uint32_t& index_for(std::uintptr_t address) noexcept {
  for (std::uintptr_t hash = address;; hash += 4099) {
    std::uint32_t& index = (*patch_indices)[hash % patch_indices->size()];
    if (index == 0 || patches->items[index - 1].address == address) return index;
  }
}

}  // namespace

void Patch::apply() const noexcept {
  if (is_gone) return;
  std::uint8_t& byte = *pointer_to<std::uint8_t>(address);
  const std::uint8_t wanted = is_armed || always_traps || probes_left != 0 ? kHalt : first_byte;
  // Any other byte is a debugger's breakpoint, and is left alone.
  if (byte != wanted && (byte == kHalt || byte == first_byte)) byte = wanted;
}

MemoryInstruction Patch::instruction() const noexcept {
  std::array<std::uint8_t, kLongestInstruction> code{first_byte};
  std::copy_n(pointer_to<const std::uint8_t>(address + 1), length - 1, code.begin() + 1);
  return decode_memory_instruction(address, code).value_or(MemoryInstruction{});
}

Patch* patch_at(std::uintptr_t address) noexcept {
  const std::uint32_t index = patches.is_mapped() ? index_for(address) : 0;
  return index != 0 && !patches->items[index - 1].is_gone ? &patches->items[index - 1] : nullptr;
}

Patch* add_patch(const MemoryInstruction& instruction) noexcept {
  if (Patch* const known = patch_at(instruction.address)) return known;
  if (!patches->push({instruction.address, instruction.bytes[0], instruction.length})) return nullptr;
  index_for(instruction.address) = patches->size;
  return &patches->all().back();
}

std::span<Patch> all_patches() noexcept { return patches.is_mapped() ? patches->all() : std::span<Patch>(); }

void for_each_memory_instruction(CodeSpan function, void (*visit)(const MemoryInstruction&)) noexcept {
  std::uint8_t length = 1;
  for (std::uintptr_t address = function.begin; address < function.end && length != 0; address += length) {
    const std::span code(pointer_to<const std::uint8_t>(address), function.end - address);
    if (const Patch* const patch = code[0] == kHalt ? patch_at(address) : nullptr) {
      length = patch->length;
      visit(patch->instruction());
    } else if (const std::optional<MemoryInstruction> instruction = decode_memory_instruction(address, code, &length)) {
      visit(*instruction);
    }
  }
}

void remove_patches_in(CodeModule& module) noexcept {
  for (Patch& patch : all_patches()) {
    if (patch.is_gone || !module.text.has(patch.address)) continue;
    patch.is_armed = patch.always_traps = false;
    patch.probes_left = 0;
    patch.apply();
    patch.is_gone = true;
  }
  if (module.is_writable)
    interpose::system_call(SYS_mprotect, module.text.begin, module.text.end - module.text.begin, PROT_READ | PROT_EXEC);
  module.is_writable = false;
  module.kind = CodeModule::Kind::off_limits;
}

}  // namespace ringside::hunt
