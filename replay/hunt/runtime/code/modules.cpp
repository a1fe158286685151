#include "hunt/runtime/code/modules.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <ranges>

#include "hunt/protocol/region.hpp"
#include "hunt/runtime/code/instruction.hpp"
#include "interpose/kernel.hpp"
#include "interpose/own_code.hpp"

namespace ringside::hunt {
namespace {

using interpose::address_of;
using interpose::kPageBytes;
using interpose::pointer_to;

/// The start of .eh_frame_hdr as linkers write it: version 1, and entries of two 32-bit offsets from that start.
constexpr std::array<std::uint8_t, 4> kUsualIndexHeader{1, 0x1B, 0x03, 0x3B};

constinit List<CodeModule, 512> modules{};
constinit bool may_have_more = true;
constinit std::array<std::uintptr_t, 4> functions_of_runtime{};

template <typename Value>
Value read_at(const std::uint8_t* bytes) noexcept {
  Value value;
  __builtin_memcpy(&value, bytes, sizeof value);
  return value;
}

const std::uint8_t* indexed(const std::uint8_t* index, std::uint32_t number, int column) noexcept {
  return index + read_at<std::int32_t>(index + 12 + 8 * std::size_t{number} + 4 * std::ptrdiff_t{column});
}

BuildId hash_of(const std::uint8_t* bytes, std::size_t size) noexcept {
  std::uint64_t hash = size;
  for (std::size_t offset = 0; offset + 8 <= size; offset += 8)
    hash = scramble(hash ^ read_at<std::uint64_t>(bytes + offset));
  return BuildId{hash};
}

std::optional<BuildId> build_id_in(const std::uint8_t* notes, std::size_t size, std::size_t alignment) noexcept {
  const auto aligned = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  for (std::size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= size;) {
    const Elf64_Nhdr note = read_at<Elf64_Nhdr>(notes + offset);
    const std::size_t contents = aligned(offset + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && note.n_descsz >= 8)
      return hash_of(notes + contents, note.n_descsz);
    offset = aligned(contents + note.n_descsz);
  }
  return std::nullopt;
}

CodeModule::Kind kind_of(std::string_view path, CodeSpan text) noexcept {
  const auto is_named = [&](std::string_view name) { return path.find(name) != std::string_view::npos; };
  if (is_named("/libc.so.")) return CodeModule::Kind::c_library;
  // The runtime calls into these modules at times when it could not handle a trap.
  if (text.has(interpose::own_code().begin + interpose::own_code().bytes - 1) ||
      std::ranges::any_of(functions_of_runtime, [&](std::uintptr_t function) { return text.has(function); }) ||
      std::ranges::any_of(std::array{"ld-linux", "linux-vdso", "/libgcc_s.", "/libZydis.", "/libZycore."}, is_named))
    return CodeModule::Kind::off_limits;
  return CodeModule::Kind::programs;
}

void add_module(const dl_find_object& found) noexcept {
  const Elf64_Ehdr* const header = static_cast<const Elf64_Ehdr*>(found.dlfo_map_start);
  const std::uintptr_t load_address = found.dlfo_link_map->l_addr;
  CodeModule module{.load_address = load_address,
                    .unwind_index = static_cast<const std::uint8_t*>(found.dlfo_eh_frame)};
  std::optional<BuildId> build;
  CodeSpan code{};
  for (const Elf64_Phdr& segment :
       std::span(pointer_to<const Elf64_Phdr>(address_of(header) + header->e_phoff), header->e_phnum)) {
    const std::uintptr_t start = load_address + segment.p_vaddr;
    if (segment.p_type == PT_NOTE && !build)
      build = build_id_in(pointer_to<const std::uint8_t>(start), segment.p_memsz,
                          std::max<std::size_t>(segment.p_align, 4));
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_X | PF_R)) == (PF_X | PF_R) &&
        segment.p_memsz > code.end - code.begin)
      code = {start, start + segment.p_memsz};
  }
  if (code.begin == 0 || code_module_at(code.begin) != nullptr) return;
  module.text = {code.begin / kPageBytes * kPageBytes, (code.end + kPageBytes - 1) / kPageBytes * kPageBytes};
  module.kind = kind_of(found.dlfo_link_map->l_name, module.text);
  module.is_program = found.dlfo_link_map->l_name[0] == '\0';
  module.build = build ? *build : hash_of(pointer_to<const std::uint8_t>(code.begin), code.end - code.begin);
  modules.push(module);
}

/// Avoids dl_iterate_phdr, whose lock a parked thread may hold. Returns false if a module is still being loaded.
bool add_loaded_modules() noexcept {
  dl_find_object found;
  _dl_find_object(pointer_to(interpose::own_code().begin), &found);
  const link_map* map = found.dlfo_link_map;
  while (map->l_prev != nullptr) map = map->l_prev;
  bool has_all = _r_debug.r_state == r_debug::RT_CONSISTENT;
  for (; map != nullptr; map = map->l_next) {
    if (_dl_find_object(map->l_ld, &found) != 0) {
      has_all = false;
      continue;
    }
    // For a program with gaps between its segments, the loader gives only the segment that has the address.
    const std::uintptr_t start = map->l_addr != 0 ? map->l_addr : address_of(found.dlfo_map_start);
    for (const std::uintptr_t header : {start, std::uintptr_t{0x40'0000}, std::uintptr_t{0x20'0000}}) {
      if (!interpose::is_readable(pointer_to(header), sizeof(Elf64_Ehdr)) ||
          *pointer_to<std::uint32_t>(header) != 0x464C'457F)
        continue;
      found.dlfo_map_start = pointer_to(header);
      add_module(found);
      break;
    }
  }
  return has_all;
}

}  // namespace

std::uint32_t CodeModule::function_count() const noexcept {
  const bool is_usual =
      unwind_index != nullptr && read_at<std::array<std::uint8_t, 4>>(unwind_index) == kUsualIndexHeader;
  return is_usual ? read_at<std::uint32_t>(unwind_index + 8) : 0;
}

CodeSpan CodeModule::function(std::uint32_t number) const noexcept {
  const std::uintptr_t begin = address_of(indexed(unwind_index, number, 0));
  // An FDE has its length, its CIE pointer, the function's start (relative to that field), and the function's size.
  const std::uint8_t* const field = indexed(unwind_index, number, 1) + 8;
  const CodeSpan span{begin, begin + read_at<std::uint32_t>(field + 4)};
  const bool is_usual =
      address_of(field + read_at<std::int32_t>(field)) == begin && text.has(begin) && span.end <= text.end;
  return is_usual ? span : CodeSpan{begin, begin};
}

std::uint32_t CodeModule::first_function_near(std::uintptr_t address) const noexcept {
  const std::ranges::iota_view<std::uint32_t, std::uint32_t> numbers(0, function_count());
  const auto starts_by_then = [&](std::uint32_t number) {
    return address_of(indexed(unwind_index, number, 0)) <= address;
  };
  return std::max<std::uint32_t>(
             static_cast<std::uint32_t>(std::ranges::partition_point(numbers, starts_by_then) - numbers.begin()), 1) -
         1;
}

bool CodeModule::make_writable() noexcept {
  // A program with its own memset has a sanitizer linked in,
  // which would mistake the decoder's accesses for the program's.
  const bool can_decode = !modules.items[0].is_program || modules.items[0].kind != Kind::off_limits;
  if (!is_writable && kind != Kind::off_limits && can_decode) {
    is_writable = prepare_displacement() && interpose::system_call(SYS_mprotect, text.begin, text.end - text.begin,
                                                                   PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
  }
  return is_writable;
}

void CodeModule::set_executable(CodeSpan pages, bool is_executable) const noexcept {
  interpose::system_call(SYS_mprotect, pages.begin, pages.end - pages.begin,
                         PROT_READ | PROT_WRITE | (is_executable ? PROT_EXEC : 0));
}

void find_functions_of_runtime() noexcept {
  functions_of_runtime = {address_of(dlsym(RTLD_DEFAULT, "memset")), address_of(dlsym(RTLD_NEXT, "memset")),
                          address_of(dlsym(RTLD_DEFAULT, "memcpy")), address_of(dlsym(RTLD_NEXT, "memcpy"))};
}

std::span<CodeModule> code_modules() noexcept {
  if (may_have_more) may_have_more = !add_loaded_modules();
  return modules.all();
}

CodeModule* code_module_at(std::uintptr_t address) noexcept {
  const auto found =
      std::ranges::find_if(modules.all(), [&](const CodeModule& module) { return module.text.has(address); });
  return found != modules.all().end() ? &*found : nullptr;
}

CodeModule* first_code_module_in(CodeSpan span, bool even_if_off_limits) noexcept {
  for (CodeModule& module : modules.all()) {
    const bool overlaps = span.begin < module.text.end && module.text.begin < span.end;
    if (overlaps && (even_if_off_limits || module.kind != CodeModule::Kind::off_limits)) return &module;
  }
  return nullptr;
}

void note_mapped_code() noexcept { may_have_more = true; }

bool has_new_code() noexcept { return may_have_more; }

void forget_module(const CodeModule& module) noexcept {
  modules.items[&module - modules.items.data()] = modules.items[--modules.size];
}

}  // namespace ringside::hunt
