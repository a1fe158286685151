#include "symbols/process_symbols.hpp"

#include <dwarf.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "symbols/dwarf_types.hpp"
#include "symbols/source_map.hpp"

namespace ringside::symbols {
namespace {

Dwfl* open_this_process() {
  // No search for separate debug files: that can go to the network, and only the check's own lines matter.
  static const Dwfl_Callbacks callbacks{.find_elf = dwfl_linux_proc_find_elf,
                                        .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*,
                                                             const char*, GElf_Word, char**) { return -1; }};
  Dwfl* const session = dwfl_begin(&callbacks);
  dwfl_linux_proc_report(session, getpid());
  dwfl_report_end(session, nullptr, nullptr);
  return session;
}

/// The operation of a location expression that has only one.
std::optional<Dwarf_Op> simple_location(Dwarf_Die entry, unsigned name, Dwarf_Addr pc) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&entry, name, &attribute) == nullptr ||
      dwarf_getlocation_addr(&attribute, pc, &operations, &count, 1) != 1 || count != 1)
    return std::nullopt;
  return *operations;
}

}  // namespace

ProcessSymbols::ProcessSymbols() : session_(open_this_process()), sources_(std::make_unique<SourceMap>(session_)) {}
ProcessSymbols::~ProcessSymbols() = default;

ProcessSymbols& ProcessSymbols::instance() {
  static ProcessSymbols* const info = new ProcessSymbols;
  return *info;
}

std::optional<UserLine> ProcessSymbols::user_line(std::span<const Frame> frames,
                                                  bool (*is_hidden)(std::string_view path)) {
  // A frame at a time, since looking up the outer frames would load debug information that is not needed.
  std::vector<SourceLine> lines;
  for (const Frame& frame : frames) {
    std::ranges::move(sources_->lines_at(frame.pc), std::back_inserter(lines));
    if (std::optional<UserLine> line = first_user_line(lines, is_hidden)) return line;
  }
  return std::nullopt;
}

std::vector<SourceLine> ProcessSymbols::own_lines(std::span<const Frame> frames) {
  std::vector<SourceLine> lines;
  for (const Frame& frame : frames) {
    if (dwfl_addrmodule(session_, frame.pc) == executable())
      std::ranges::move(sources_->lines_at(frame.pc), std::back_inserter(lines));
  }
  return lines;
}

std::vector<std::string> ProcessSymbols::user_names(std::span<const Frame> frames) {
  std::vector<std::string> names;
  for (const Frame& frame : frames) {
    std::vector<SourceLine> lines = sources_->lines_at(frame.pc);
    // g++'s DWARF has no mangled name for a file-local function. The symbol table has one unless it is inlined.
    if (!lines.empty() && lines.back().symbol.empty()) lines.back().symbol = place_of(frame.pc).symbol;
    for (const SourceLine& line : lines) {
      if (is_standard_header(line.path) || is_explorer(line.path)) continue;
      names.push_back(line.symbol.empty() ? line.function : demangled(line.symbol.c_str()));
      names.push_back(fmt::format("{}:{}", line.path, line.line));
    }
  }
  return names;
}

// Found by a code address.
// The executable's .bss is a separate mapping, so a look-up by a variable's address would miss.
Dwfl_Module* ProcessSymbols::executable() {
  return dwfl_addrmodule(session_, reinterpret_cast<Dwarf_Addr>(&open_this_process));
}

ProcessSymbols::CodePlace ProcessSymbols::place_of(std::uintptr_t address) {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* const name = dwfl_module_addrinfo(executable(), address, &offset, &symbol, nullptr, nullptr, nullptr);
  return {name == nullptr ? "" : name, static_cast<std::uint32_t>(offset)};
}

std::pair<std::uintptr_t, std::size_t> ProcessSymbols::extent_of(std::uintptr_t address) {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* const name = dwfl_module_addrinfo(executable(), address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) return {address, 1};
  return {address - offset, symbol.st_size};
}

std::vector<std::uintptr_t> ProcessSymbols::addresses_of(const CodePlace& place) {
  std::vector<std::uintptr_t> addresses;
  for (int index = dwfl_module_getsymtab(executable()); index-- > 0;) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* const name = dwfl_module_getsym_info(executable(), index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && place.symbol == name) addresses.push_back(address + place.offset);
  }
  return addresses;
}

std::optional<std::string> ProcessSymbols::local_at(std::uintptr_t address, const Frame& frame,
                                                    std::uintptr_t caller_stack_pointer) {
  const SourceMap::Place& place = sources_->place_of(frame.pc);
  if (place.scopes.empty()) return std::nullopt;
  const std::uint8_t base_rule =
      simple_location(place.scopes.front(), DW_AT_frame_base, place.pc).value_or(Dwarf_Op{}).atom;
  const std::uintptr_t register_base = base_rule == DW_OP_reg6 ? frame.frame_pointer : frame.stack_pointer;
  const std::map<std::uint8_t, std::uintptr_t> bases{
      {DW_OP_fbreg, base_rule == DW_OP_call_frame_cfa ? caller_stack_pointer : register_base},
      {DW_OP_breg6, frame.frame_pointer},
      {DW_OP_breg7, frame.stack_pointer}};
  for (const Dwarf_Die& scope : place.scopes) {
    for (const Dwarf_Die& variable : children_of(scope)) {
      const std::optional<Dwarf_Op> location = simple_location(variable, DW_AT_location, place.pc);
      if (!location || !bases.contains(location->atom) || entry_name(variable).empty()) continue;
      const std::uintptr_t offset = address - (bases.at(location->atom) + location->number);
      if (offset < size_of_variable(variable)) return entry_name(variable) + member_path(variable, offset);
    }
  }
  return std::nullopt;
}

std::optional<std::string> ProcessSymbols::variable_at(std::uintptr_t address, std::span<const Frame> owner_frames) {
  for (std::size_t depth = 0; depth + 1 < owner_frames.size(); ++depth) {
    const std::uintptr_t caller_stack_pointer = owner_frames[depth + 1].stack_pointer;
    if (address >= owner_frames[depth].stack_pointer && address < caller_stack_pointer)
      return local_at(address, owner_frames[depth], caller_stack_pointer);
  }
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* const mangled = dwfl_module_addrinfo(executable(), address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (mangled == nullptr || offset >= symbol.st_size) return std::nullopt;
  const std::string name = demangled(mangled);
  return name.substr(name.rfind(':') + 1) + (offset == 0 ? "" : fmt::format("+{}", offset));
}

}  // namespace ringside::symbols
