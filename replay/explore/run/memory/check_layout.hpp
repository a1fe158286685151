// Which of the executable's globals come from the check's own sources. They are first in the link, and the hooks next.
#pragma once

#include <array>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

struct CheckLayout {
  [[nodiscard]] bool has_global(Address address) const {
    return globals[0].contains(address) || globals[1].contains(address);
  }

  std::array<Range, 2> globals;  ///< In .data and in .bss.
};

/// The hooks fill it in as the program starts.
inline constinit CheckLayout check_layout;

}  // namespace ringside::explorer
