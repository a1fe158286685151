// From an address in code to the site that a log or schedule names, by way of DWARF.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <string>
#include <vector>

#include "symbols/source_line.hpp"

namespace ringside::symbols {

class SourceMap {
 public:
  /// What encloses an address.
  struct Place {
    std::vector<Dwarf_Die> scopes;  ///< From the function inwards.
    Dwarf_Die unit{};
    Dwarf_Addr pc = 0;
  };

  explicit SourceMap(Dwfl* session) : session_(session) {}

  const Place& place_of(Dwarf_Addr pc);
  /// The line itself, and then each call that it was inlined into. Empty without debug information.
  std::vector<SourceLine> lines_at(Dwarf_Addr pc);

 private:
  Dwfl* session_;
  std::map<Dwarf_Off, std::vector<Dwarf_Die>> functions_by_unit_;
  std::map<Dwarf_Addr, Place> places_;
};

std::vector<Dwarf_Die> children_of(Dwarf_Die parent);
/// Empty when it has none.
std::string entry_name(Dwarf_Die entry);
std::string demangled(const char* symbol);

}  // namespace ringside::symbols
