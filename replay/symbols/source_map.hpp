// From an address in code to the site that a log or schedule names, by way of DWARF.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <optional>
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
  /// Finds the DWARF entry whose code contains an address.
  class Index {
   public:
    void add(Dwarf_Die entry);
    /// If several ranges start at the same address, the one added first wins.
    std::optional<Dwarf_Die> find(Dwarf_Addr pc);

   private:
    struct Range {
      Dwarf_Addr from;
      Dwarf_Addr to;
      Dwarf_Die entry;
    };
    std::vector<Range> ranges_;
    bool is_sorted_ = false;
  };

  static void add_functions(Dwarf_Die parent, Index& index);

  Dwfl* session_;
  std::map<Dwfl_Module*, std::pair<Index, Dwarf_Addr>> units_by_module_;  ///< With the module's bias.
  std::map<const void*, Index> functions_by_unit_;
  std::map<Dwarf_Addr, Place> places_;
};

std::vector<Dwarf_Die> children_of(Dwarf_Die parent);
/// Empty when it has none.
std::string entry_name(Dwarf_Die entry);
std::string demangled(const char* symbol);

}  // namespace ringside::symbols
