// Names of functions that stay the same when a program is edited, or built with other options.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <set>
#include <string>

namespace ringside::symbols {

/// Such as `pool::Worker::run`, with no parameters or template arguments. A lambda has the name of the function that it
/// is written in.
class QualifiedNames {
 public:
  /// Takes a function or an inlined call. Empty for a lambda whose enclosing function has no debug information.
  std::string name_of(Dwarf_Die function);
  static std::string name_of_symbol(const std::string& symbol);

 private:
  void name_functions_in(Dwarf_Die parent, const std::string& scope, bool is_lambda);

  std::set<const void*> named_units_;
  std::map<const void*, std::string> names_;
};

}  // namespace ringside::symbols
