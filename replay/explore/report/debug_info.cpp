#include "explore/report/debug_info.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>

#include <fmt/core.h>

#include "log/fields.hpp"

namespace ringside::explorer {
namespace {

// A lambda's code is described inside the function that defines it, though it lies outside that function's addresses.
void collect_functions(Dwarf_Die parent, std::vector<Dwarf_Die>& functions) {
  for (Dwarf_Die& child : children_of(parent)) {
    if (dwarf_tag(&child) == DW_TAG_subprogram &&
        (dwarf_hasattr(&child, DW_AT_low_pc) != 0 || dwarf_hasattr(&child, DW_AT_ranges) != 0)) {
      functions.push_back(child);
    }
    collect_functions(child, functions);
  }
}

std::optional<Dwarf_Die> first_with_pc(std::vector<Dwarf_Die> entries, Dwarf_Addr pc) {
  const auto found = std::ranges::find_if(entries, [&](Dwarf_Die& entry) { return dwarf_haspc(&entry, pc) == 1; });
  return found == entries.end() ? std::nullopt : std::optional(*found);
}

Dwarf_Word number_of(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string path_in(Dwarf_Die unit, const char* file) {
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  return (std::filesystem::path(folder == nullptr ? "" : folder) / (file == nullptr ? "" : file))
      .lexically_normal()
      .string();
}

bool is_atomic_header(std::string_view path) { return path.ends_with("/atomic") || path.ends_with("/atomic_base.h"); }
bool is_system_header(std::string_view path) {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         path.find("/include/c++/") != std::string_view::npos;
}
bool is_explorer(std::string_view path) {
  return path.ends_with("ringside/explore.hpp") || path.find("replay/explore/") != std::string_view::npos;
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

std::string SourceLine::brief() const { return log::place(std::filesystem::path(path).filename().string(), line); }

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

DebugInfo::DebugInfo() {
  // No search for separate debug files: that can go to the network, and only the check's own lines matter.
  static const Dwfl_Callbacks callbacks{.find_elf = dwfl_linux_proc_find_elf,
                                        .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*,
                                                             const char*, GElf_Word, char**) { return -1; }};
  session_ = dwfl_begin(&callbacks);
  dwfl_linux_proc_report(session_, getpid());
  dwfl_report_end(session_, nullptr, nullptr);
}

DebugInfo& DebugInfo::instance() {
  static DebugInfo* const info = new DebugInfo;
  return *info;
}

const DebugInfo::Place& DebugInfo::place_of(Address pc) {
  const auto [entry, is_new] = places_.try_emplace(pc);
  Place& place = entry->second;
  Dwfl_Module* const module = is_new ? dwfl_addrmodule(session_, pc) : nullptr;
  Dwarf_Addr bias = 0;
  // Unit by unit, since clang writes no table from addresses to units.
  for (Dwarf_Die* unit = nullptr; module != nullptr && (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, pc - bias) != 1) continue;
    place = {{}, *unit, pc - bias};
    std::vector<Dwarf_Die>& functions = functions_by_unit_[dwarf_dieoffset(unit) + bias];
    if (functions.empty()) collect_functions(*unit, functions);
    for (std::optional<Dwarf_Die> scope = first_with_pc(functions, place.pc); scope;
         scope = first_with_pc(children_of(*scope), place.pc)) {
      place.scopes.push_back(*scope);
    }
    break;
  }
  return place;
}

std::optional<SourceLine> DebugInfo::user_line(std::span<const Frame> frames) {
  std::string library;
  for (const Frame& frame : frames) {
    Place place = place_of(frame.pc);
    Dwarf_Line* const row = place.scopes.empty() ? nullptr : dwarf_getsrc_die(&place.unit, place.pc);
    Dwarf_Files* files = nullptr;
    if (row == nullptr || dwarf_getsrcfiles(&place.unit, &files, nullptr) != 0) continue;
    std::vector<SourceLine> lines{{path_in(place.unit, dwarf_linesrc(row, nullptr, nullptr))}};
    dwarf_lineno(row, &lines.front().line);
    std::ranges::reverse(place.scopes);
    for (Dwarf_Die& scope : place.scopes) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      lines.push_back({path_in(place.unit, dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr)),
                       static_cast<int>(number_of(scope, DW_AT_call_line))});
    }
    for (const SourceLine& line : lines) {
      if (is_explorer(line.path)) continue;
      if (!is_system_header(line.path)) return SourceLine{line.path, line.line, library};
      if (library.empty() && !is_atomic_header(line.path))
        library = std::filesystem::path(line.path).filename().string();
    }
  }
  return std::nullopt;
}

std::optional<std::string> DebugInfo::local_at(Address address, const Frame& frame, Address caller_stack_pointer) {
  const Place& place = place_of(frame.pc);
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
      if (!location || !bases.contains(location->atom) || name_of(variable).empty()) continue;
      const Address offset = address - (bases.at(location->atom) + location->number);
      if (offset < size_of_variable(variable)) return name_of(variable) + member_path(variable, offset);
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
  const std::unique_ptr<char, decltype(&std::free)> readable(
      std::string_view(mangled).starts_with("_Z") ? abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr) : nullptr,
      std::free);
  const std::string name = readable ? readable.get() : mangled;
  return name.substr(name.rfind(':') + 1) + (offset == 0 ? "" : fmt::format("+{}", offset));
}

}  // namespace ringside::explorer
