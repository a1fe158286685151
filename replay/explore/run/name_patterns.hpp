// Patterns for the names of functions. Only `*` is special, since names hold brackets.
#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <string>

namespace ringside::explorer {

/// Whether one of them matches the whole name.
inline bool matches_any(std::span<const std::string> patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    std::string glob;
    for (const char character : pattern) glob += character == '*' ? std::string("*") : std::string{'\\', character};
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  });
}

/// Cuts a demangled name at the parenthesis that matches its last one.
inline std::string without_parameters(std::string signature) {
  int depth = 0;
  for (std::size_t place = signature.rfind(')') + 1; place-- != 0;) {
    depth += (signature[place] == ')' ? 1 : 0) - (signature[place] == '(' ? 1 : 0);
    if (depth == 0) return signature.erase(place);
  }
  return signature;
}

}  // namespace ringside::explorer
