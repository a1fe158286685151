#include "symbols/source_map.hpp"

#include <cxxabi.h>
#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

namespace ringside::symbols {
namespace {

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

void name_function(SourceLine& line, Dwarf_Die function) {
  Dwarf_Attribute attribute;
  const char* const symbol = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  line.function = entry_name(function);
  line.symbol = symbol == nullptr ? "" : symbol;
}

std::string path_in(Dwarf_Die unit, const char* file) {
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  return (std::filesystem::path(folder == nullptr ? "" : folder) / (file == nullptr ? "" : file))
      .lexically_normal()
      .string();
}

}  // namespace

void SourceMap::Index::add(Dwarf_Die entry) {
  Dwarf_Addr base = 0;
  Dwarf_Addr from = 0;
  Dwarf_Addr to = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &from, &to)) > 0;) {
    // The linker gives discarded code the address 0.
    if (from != 0 && from < to) ranges_.push_back({from, to, entry});
  }
}

std::optional<Dwarf_Die> SourceMap::Index::find(Dwarf_Addr pc) {
  if (!std::exchange(is_sorted_, true)) std::ranges::stable_sort(ranges_, {}, &Range::from);
  const auto later = std::ranges::upper_bound(ranges_, pc, {}, &Range::from);
  if (later == ranges_.begin()) return std::nullopt;
  const auto found = std::find_if(std::ranges::lower_bound(ranges_, std::prev(later)->from, {}, &Range::from), later,
                                  [&](const Range& range) { return pc < range.to; });
  return found == later ? std::nullopt : std::optional(found->entry);
}

// A lambda's code is described inside the function that defines it, though it lies outside that function's addresses.
void SourceMap::add_functions(Dwarf_Die parent, Index& index) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_subprogram) index.add(child);
    if (dwarf_tag(&child) != DW_TAG_inlined_subroutine) add_functions(child, index);
  }
}

const SourceMap::Place& SourceMap::place_of(Dwarf_Addr pc) {
  const auto [entry, is_new] = places_.try_emplace(pc);
  Place& place = entry->second;
  Dwfl_Module* const module = is_new ? dwfl_addrmodule(session_, pc) : nullptr;
  if (module == nullptr) return place;
  // Index the compilation units by their own ranges, since clang emits no .debug_aranges.
  const auto [indexed, is_new_module] = units_by_module_.try_emplace(module);
  auto& [units, bias] = indexed->second;
  for (Dwarf_Die* unit = nullptr; is_new_module && (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;)
    units.add(*unit);
  const std::optional<Dwarf_Die> unit = units.find(pc - bias);
  if (!unit) return place;
  place = {{}, *unit, pc - bias};
  const auto [functions, is_new_unit] = functions_by_unit_.try_emplace(unit->addr);
  if (is_new_unit) add_functions(*unit, functions->second);
  for (std::optional<Dwarf_Die> scope = functions->second.find(place.pc); scope;
       scope = first_with_pc(children_of(*scope), place.pc)) {
    place.scopes.push_back(*scope);
  }
  return place;
}

std::vector<SourceLine> SourceMap::lines_at(Dwarf_Addr pc) {
  Place place = place_of(pc);
  Dwarf_Line* const row = place.scopes.empty() ? nullptr : dwarf_getsrc_die(&place.unit, place.pc);
  Dwarf_Files* files = nullptr;
  if (row == nullptr || dwarf_getsrcfiles(&place.unit, &files, nullptr) != 0) return {};
  std::vector<SourceLine> lines{{path_in(place.unit, dwarf_linesrc(row, nullptr, nullptr))}};
  dwarf_lineno(row, &lines.front().line);
  std::ranges::reverse(place.scopes);
  for (Dwarf_Die& scope : place.scopes) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    name_function(lines.back(), scope);
    lines.push_back({path_in(place.unit, dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr)),
                     static_cast<int>(number_of(scope, DW_AT_call_line))});
  }
  name_function(lines.back(), place.scopes.back());
  return lines;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

std::string entry_name(Dwarf_Die entry) {
  const char* const name = dwarf_diename(&entry);
  return name == nullptr ? "" : name;
}

std::string demangled(const char* symbol) {
  // clang adds a suffix such as `.0` to a variable that it has optimised, which the demangler refuses.
  std::string mangled = symbol;
  const std::size_t dot = mangled.rfind('.');
  if (dot != std::string::npos && dot == mangled.find_last_not_of("0123456789")) mangled.resize(dot);
  const std::unique_ptr<char, decltype(&std::free)> readable(
      mangled.starts_with("_Z") ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  return readable ? readable.get() : symbol;
}

}  // namespace ringside::symbols
