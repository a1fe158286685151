#include "symbols/qualified_names.hpp"

#include <dwarf.h>

#include "symbols/function_names.hpp"
#include "symbols/source_map.hpp"

namespace ringside::symbols {
namespace {

/// The DWARF entry that declares the function inside its namespace or class.
/// Definitions and inlined calls only refer to it.
Dwarf_Die declaration_of(Dwarf_Die function) {
  constexpr int kLongestChain = 8;
  Dwarf_Attribute link;
  for (int hop = 0; hop < kLongestChain && (dwarf_attr(&function, DW_AT_abstract_origin, &link) != nullptr ||
                                            dwarf_attr(&function, DW_AT_specification, &link) != nullptr);
       ++hop)
    dwarf_formref_die(&link, &function);
  return function;
}

std::string member_of(const std::string& scope, const std::string& name) {
  return scope.empty() || name.empty() ? scope + name : scope + "::" + name;
}

}  // namespace

std::string QualifiedNames::name_of_symbol(const std::string& symbol) {
  // The compiler marks a split-off part or a clone of a function with a suffix such as `.cold`.
  const std::string name = brief_name_of_symbol(symbol.substr(0, symbol.find('.')));
  return name.substr(0, std::min(name.find("::{lambda"), name.find("::$_")));
}

void QualifiedNames::name_functions_in(Dwarf_Die parent, const std::string& scope, bool is_lambda) {
  for (Dwarf_Die child : children_of(parent)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) {
      const Dwarf_Die declaration = declaration_of(child);
      const bool is_bare_lambda = scope.empty() && entry_name(child) == "operator()";
      if (declaration.addr == child.addr)
        names_[child.addr] = is_lambda || is_bare_lambda ? scope : member_of(scope, brief_name(entry_name(child)));
      name_functions_in(child, names_[declaration.addr], false);
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_lexical_block) {
      name_functions_in(child, member_of(scope, entry_name(child)), false);
    } else if (tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
      const std::string name = brief_name(entry_name(child));
      name_functions_in(child, member_of(scope, name), name.empty());
    }
  }
}

std::string QualifiedNames::name_of(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  if (const char* const symbol = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute)))
    return name_of_symbol(symbol);
  Dwarf_Die declaration = declaration_of(function);
  Dwarf_Die unit;
  if (dwarf_diecu(&declaration, &unit, nullptr, nullptr) != nullptr && named_units_.insert(unit.addr).second)
    name_functions_in(unit, "", false);
  return names_[declaration.addr];
}

}  // namespace ringside::symbols
