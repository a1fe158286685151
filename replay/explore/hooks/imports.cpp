// Watches every call that leaves the check's code and does not go to a hook.
//
// A check is built so that all such calls go through its table of addresses, the GOT, even into a static library. At
// start-up, each entry that is not known to be harmless is pointed at a gate. So a function that nobody thought of
// gives a warning or an error, and not a silent pass.
#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include <fmt/format.h>

#include "explore/hooks/heap_hooks.hpp"
#include "explore/hooks/hook.hpp"
#include "explore/hooks/import_rules.hpp"
#include "explore/hooks/test_frameworks.hpp"
#include "explore/run/name_patterns.hpp"
#include "symbols/process_symbols.hpp"

// This file is last among the hooks, and the section follows its other code.
asm(R"(
  .pushsection .text.ringside_hooks_end, "ax", @progbits
ringside_hooks_end: int3
  .popsection
)");

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char ringside_check_data_end[], ringside_check_bss_end[],
    ringside_hooks_end[];
extern "C" char __data_start[], __bss_start[], etext[];
extern "C" void __tsan_func_entry(void* call_site);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ringside::explorer {
namespace {

struct Import {
  Address function = 0;
  const char* symbol = nullptr;  ///< For a function of a static library, it is looked up at the first call.
  ImportRule rule;
  const char* name = nullptr;  ///< `name` and `warning` are set at its first call as an unknown function.
  const char* warning = nullptr;
};

constinit std::array<Import, kGateCount> imports;
constinit std::size_t import_count = 0;

void divert(Address& entry, const Import& import) {
  if (import_count == kGateCount) {
    fmt::print(stderr, "ringside: a check can call at most {} functions of libraries\n", kGateCount);
    std::_Exit(2);
  }
  imports[import_count] = import;
  entry = open_gate(import_count++, entry);
}

Range segment(ElfW(Word) type) {
  for (const ElfW(Phdr) & header : std::span(pointer_to<const ElfW(Phdr)>(getauxval(AT_PHDR)), getauxval(AT_PHNUM))) {
    if (header.p_type == type) return {header.p_vaddr, header.p_vaddr + header.p_memsz};
  }
  return {};
}

// The GOT follows the dynamic section.
Range address_table() { return {segment(PT_DYNAMIC).end, segment(PT_GNU_RELRO).end}; }

Address dynamic_entry(ElfW(Sxword) tag) {
  const ElfW(Dyn)* entry = _DYNAMIC;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_un.d_ptr;
}

bool is_of_c_library(const char* name) {
  Address function = address_of(dlsym(RTLD_NEXT, name));
  constexpr int kInCLibrary = 1;
  const auto find_module = [](dl_phdr_info* module, std::size_t, void* address) {
    const std::string_view file = basename(module->dlpi_name);
    if (!file.starts_with("libc.so") && !file.starts_with("libm.so")) return 0;
    const auto holds_it = [&](const ElfW(Phdr) & header) {
      return *static_cast<Address*>(address) - module->dlpi_addr - header.p_vaddr < header.p_memsz;
    };
    return std::ranges::any_of(std::span(module->dlpi_phdr, module->dlpi_phnum), holds_it) ? kInCLibrary : 0;
  };
  return dl_iterate_phdr(find_module, &function) == kInCLibrary;
}

void apply_relocations(Address table, std::size_t bytes) {
  for (const ElfW(Rela) & relocation : std::span(pointer_to<const ElfW(Rela)>(table), bytes / sizeof(ElfW(Rela)))) {
    const ElfW(Sym)& symbol = pointer_to<const ElfW(Sym)>(dynamic_entry(DT_SYMTAB))[ELF64_R_SYM(relocation.r_info)];
    const ElfW(Xword) type = ELF64_R_TYPE(relocation.r_info);
    // The linker copies a library's variables, such as std::cout, to just before the check's own.
    if (Range& bss = check_layout.globals[1]; type == R_X86_64_COPY && bss.contains(relocation.r_offset))
      bss.begin = relocation.r_offset + symbol.st_size;
    const bool is_function =
        ELF64_ST_TYPE(symbol.st_info) == STT_FUNC || ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
    if (!is_function || symbol.st_shndx != SHN_UNDEF || (type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT))
      continue;
    const char* const name = pointer_to<const char>(dynamic_entry(DT_STRTAB)) + symbol.st_name;
    Address& entry = *pointer_to<Address>(relocation.r_offset);
    const ImportRule rule = rule_for(name, *name != '_' && is_of_c_library(name));
    if (const Address stand_in = allocator_stand_in(name, entry)) {
      entry = stand_in;
    } else if (entry != 0 && rule.kind != ImportRule::Kind::harmless) {
      divert(entry, {entry, name, rule});
    }
  }
}

void start_up() {
  Real::find_all();
  find_saved_state();
  check_layout.globals = {Range{address_of(__data_start), address_of(ringside_check_data_end)},
                          Range{address_of(__bss_start), address_of(ringside_check_bss_end)}};
  const Range protected_data = segment(PT_GNU_RELRO);
  const Range pages{protected_data.begin & ~(kPage - 1), protected_data.end & ~(kPage - 1)};
  mprotect(pointer_to(pages.begin), pages.size(), PROT_READ | PROT_WRITE);
  // The entries for static libraries have no relocations.
  const Range table = address_table();
  for (Address& entry : std::span(pointer_to<Address>(table.begin), table.size() / sizeof(Address))) {
    if (Range{address_of(ringside_hooks_end), address_of(etext)}.contains(entry)) divert(entry, {entry});
  }
  apply_relocations(dynamic_entry(DT_RELA), dynamic_entry(DT_RELASZ));
  apply_relocations(dynamic_entry(DT_JMPREL), dynamic_entry(DT_PLTRELSZ));
  mprotect(pointer_to(pages.begin), pages.size(), PROT_READ);
}

// Runs before the constructors of the check and of its libraries.
[[gnu::used, gnu::section(".preinit_array")]] void (*const run_start_up)() = start_up;

// An instrumented function with a section of its own is linked among the libraries' functions. It is recognised by its
// call of __tsan_func_entry.
bool is_instrumented(Address function) {
  constexpr Address kLongestPrologue = 256;
  constexpr std::uint16_t kCallThroughGot = 0x15FF;
  struct [[gnu::packed]] IndirectCall {
    std::uint16_t opcode;
    std::int32_t distance;
  };
  for (Address next = function + sizeof(IndirectCall); next < std::min(function + kLongestPrologue, address_of(etext));
       ++next) {
    const IndirectCall& call = *pointer_to<const IndirectCall>(next - sizeof(IndirectCall));
    if (call.opcode == kCallThroughGot && address_table().contains(next + call.distance) &&
        *pointer_to<Address>(next + call.distance) == reinterpret_cast<Address>(__tsan_func_entry))
      return _Unwind_FindEnclosingFunction(pointer_to(next)) == pointer_to(function);
  }
  return false;
}

std::string readable_name(const Import& import) {
  if (*import.symbol == '\0') return fmt::format("the function at {:#x}", import.function);
  const std::unique_ptr<char, decltype(&std::free)> name(
      std::string_view(import.symbol).starts_with("_Z") ? abi::__cxa_demangle(import.symbol, nullptr, nullptr, nullptr)
                                                        : nullptr,
      std::free);
  return name ? name.get() : import.symbol;
}

void note_unknown_call(Thread& thread, Import& import, Address caller) {
  Runtime& runtime = Runtime::current();
  if (import.name == nullptr) {
    const std::string signature = readable_name(import);
    import.name = strdup(without_parameters(signature).c_str());
    import.warning = strdup((signature + " is not instrumented, so what it does is not seen; it is called").c_str());
  }
  if (!runtime.is_alone(thread) && !matches_any(runtime.subject().trusted_calls, import.name)) {
    runtime.fail_here(
        thread, Verdict::error,
        fmt::format("{0} is not instrumented, and is called while another thread is alive\n"
                    "Add its source to ringside_add_check(). If it neither orders threads nor touches what they "
                    "share, vouch for it with .trusted_calls = {{\"{0}\"}}.",
                    import.name),
        "calls it");
  }
  runtime.warn(thread, caller, Warning::Kind::unseen, import.warning);
  OutsideMemory& outside = runtime.memory().outside();
  outside.note_unseen_change();
  thread.rounds.forget_arrivals();
  if (!outside.restores_all_globals()) return;
  for (const Range globals : check_layout.globals) outside.save(globals);
}

// An observer reports enough of a function's writes to find its races, but not always all of them.
void observe(Thread& thread, const Import& import, const SavedRegisters& call) {
  OutsideMemory& outside = Runtime::current().memory().outside();
  const std::uint64_t writes_before = outside.writes();
  import.rule.observe(thread, call);
  if (outside.writes() != writes_before) outside.note_side_effect();
}

}  // namespace

void on_import_call(Thread& thread, const SavedRegisters& call) {
  const InsideExplorer inside;
  const int error = errno;
  Import& import = imports[call.gate];
  if (import.rule.kind == ImportRule::Kind::refused) refuse(thread, readable_name(import));
  // Only the calls that the check itself makes are judged, and not those that a library makes in its turn.
  if (import.rule.kind == ImportRule::Kind::harmless || !is_instrumented_call(thread, call.caller)) return;
  if (import.symbol == nullptr) {
    import.symbol = strdup(symbols::ProcessSymbols::instance().place_of(import.function).symbol.c_str());
    import.rule =
        is_instrumented(import.function) ? ImportRule{ImportRule::Kind::harmless} : rule_for(import.symbol, false);
  }
  switch (import.rule.kind) {
    case ImportRule::Kind::refused: refuse(thread, readable_name(import));
    case ImportRule::Kind::observed: observe(thread, import, call); break;
    case ImportRule::Kind::harmless: break;
    case ImportRule::Kind::stateful: Runtime::current().memory().outside().note_side_effect(); break;
    case ImportRule::Kind::judged: judge_for(import.symbol)(thread, call.arguments, import.function); break;
    case ImportRule::Kind::unknown: note_unknown_call(thread, import, call.caller);
  }
  errno = error;
}

}  // namespace ringside::explorer
