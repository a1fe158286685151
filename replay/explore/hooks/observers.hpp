// For library functions that ordinary code calls on shared data: which memory each reads and writes.
#pragma once

#include <span>
#include <string_view>

#include "explore/hooks/detour.hpp"

namespace ringside::explorer {

struct Observer {
  std::string_view names;  ///< Separated by spaces. A name that ends with `*` is a prefix.
  /// It is called before the function, with the hooks off.
  void (*observe)(Thread& thread, const SavedRegisters& call);
};

std::span<const Observer> observers();

}  // namespace ringside::explorer
