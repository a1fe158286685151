#include "symbols/dwarf_types.hpp"

#include <dwarf.h>

#include <filesystem>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "symbols/source_map.hpp"

namespace ringside::symbols {
namespace {

/// The entry's type, without typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0)
    return std::nullopt;
  return type;
}

}  // namespace

Dwarf_Word size_of_variable(Dwarf_Die variable) {
  std::optional<Dwarf_Die> type = type_of(variable);
  Dwarf_Word size = 0;
  return type && dwarf_aggregate_size(&*type, &size) == 0 ? size : 0;
}

std::string member_path(Dwarf_Die variable, Dwarf_Word offset) {
  std::optional<Dwarf_Die> type = type_of(variable);
  if (!type) return {};
  if (dwarf_tag(&*type) == DW_TAG_array_type) {
    const Dwarf_Word element = size_of_variable(*type);
    return element == 0 ? "" : fmt::format("[{}]{}", offset / element, member_path(*type, offset % element));
  }
  const bool is_opaque = entry_name(*type).starts_with("pthread_") || dwarf_tag(&*type) == DW_TAG_union_type;
  for (Dwarf_Die& member : is_opaque ? std::vector<Dwarf_Die>() : children_of(*type)) {
    Dwarf_Attribute attribute;
    Dwarf_Word start = 0;
    if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start) != 0 ||
        offset - start >= size_of_variable(member))
      continue;
    // Base classes and the standard library's internal members are searched, but their names are left out of the path.
    const std::string name = entry_name(member);
    if (name.empty() && size_of_variable(member) == 1 && size_of_variable(variable) > 1) continue;
    const char* const file = dwarf_decl_file(&member);
    const bool is_standard =
        file != nullptr && is_standard_header(std::filesystem::path(file).lexically_normal().string());
    return (name.empty() || (is_standard && name.starts_with('_')) ? "" : '.' + name) +
           member_path(member, offset - start);
  }
  return {};
}

}  // namespace ringside::symbols
