// From an offset in a variable to the member or element that is there.
#pragma once

#include <elfutils/libdw.h>

#include <string>

namespace ringside::symbols {

/// The part of the variable that is at the offset, such as `.slots[2].word`.
std::string member_path(Dwarf_Die variable, Dwarf_Word offset);
/// Zero when it is not known.
Dwarf_Word size_of_variable(Dwarf_Die variable);

}  // namespace ringside::symbols
