#include "explore/report/debug_info.hpp"

#include <dwarf.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::explorer {
namespace {

bool is_atomic_header(std::string_view path) { return path.ends_with("/atomic") || path.ends_with("/atomic_base.h"); }
bool is_explorer(std::string_view path) {
  return path.ends_with("ringside/explore.hpp") || path.find("replay/explore/") != std::string_view::npos;
}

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

std::string SourceLine::brief() const { return support::place(std::filesystem::path(path).filename().string(), line); }

std::string SourceLine::text() const {
  std::ifstream source(path);
  std::string text;
  for (int number = 0; number < line; ++number) {
    if (!std::getline(source, text)) return {};
  }
  std::ranges::replace_if(text, [](unsigned char character) { return character < ' '; }, ' ');
  text.erase(0, text.find_first_not_of(' '));
  return text.substr(0, std::min<std::size_t>(text.find_last_not_of(' ') + 1, 110));
}

DebugInfo::DebugInfo() : session_(open_this_process()), sources_(session_) {}

DebugInfo& DebugInfo::instance() {
  static DebugInfo* const info = new DebugInfo;
  return *info;
}

std::optional<SourceLine> DebugInfo::user_line(std::span<const Frame> frames) {
  std::string library;
  for (const Frame& frame : frames) {
    for (const symbols::SourceMap::Line& line : sources_.lines_at(frame.pc)) {
      if (is_explorer(line.path)) continue;
      if (!symbols::is_system_header(line.path)) return SourceLine{line.path, line.line, library};
      if (library.empty() && !is_atomic_header(line.path))
        library = std::filesystem::path(line.path).filename().string();
    }
  }
  return std::nullopt;
}

std::optional<std::string> DebugInfo::local_at(Address address, const Frame& frame, Address caller_stack_pointer) {
  const symbols::SourceMap::Place& place = sources_.place_of(frame.pc);
  if (place.scopes.empty()) return std::nullopt;
  const std::uint8_t base_rule =
      simple_location(place.scopes.front(), DW_AT_frame_base, place.pc).value_or(Dwarf_Op{}).atom;
  const Address register_base = base_rule == DW_OP_reg6 ? frame.frame_pointer : frame.stack_pointer;
  const std::map<std::uint8_t, Address> bases{
      {DW_OP_fbreg, base_rule == DW_OP_call_frame_cfa ? caller_stack_pointer : register_base},
      {DW_OP_breg6, frame.frame_pointer},
      {DW_OP_breg7, frame.stack_pointer}};
  for (const Dwarf_Die& scope : place.scopes) {
    for (const Dwarf_Die& variable : children_of(scope)) {
      const std::optional<Dwarf_Op> location = simple_location(variable, DW_AT_location, place.pc);
      if (!location || !bases.contains(location->atom) || entry_name(variable).empty()) continue;
      const Address offset = address - (bases.at(location->atom) + location->number);
      if (offset < size_of_variable(variable)) return entry_name(variable) + member_path(variable, offset);
    }
  }
  return std::nullopt;
}

std::optional<std::string> DebugInfo::variable_at(Address address, std::span<const Frame> owner_frames) {
  for (std::size_t depth = 0; depth + 1 < owner_frames.size(); ++depth) {
    const Address caller_stack_pointer = owner_frames[depth + 1].stack_pointer;
    if (address >= owner_frames[depth].stack_pointer && address < caller_stack_pointer)
      return local_at(address, owner_frames[depth], caller_stack_pointer);
  }
  // The executable's zeroed data is mapped apart from its file, so its module is asked whatever the address.
  Dwfl_Module* const executable = dwfl_addrmodule(session_, reinterpret_cast<Dwarf_Addr>(&capture_frames));
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* const mangled = dwfl_module_addrinfo(executable, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (mangled == nullptr || offset >= symbol.st_size) return std::nullopt;
  const std::string name = symbols::demangled(mangled);
  return name.substr(name.rfind(':') + 1) + (offset == 0 ? "" : fmt::format("+{}", offset));
}

}  // namespace ringside::explorer
