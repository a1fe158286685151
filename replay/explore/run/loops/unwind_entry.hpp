// A function's extent and its landing pads, from the unwind tables (.eh_frame and the LSDA).
#pragma once

#include <optional>
#include <vector>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

struct UnwindEntry {
  struct LandingPad {
    Range calls;
    Address address;
  };

  Range code;
  std::vector<LandingPad> landing_pads;
};

/// Nothing if there is no entry, or it is not in the form that g++ and clang write.
std::optional<UnwindEntry> unwind_entry_at(Address code);

}  // namespace ringside::explorer
