// What a thread has done since it last took a mutex, as long as it has only read, or written to its own stack. See
// PredicateWaits.
#pragma once

#include <vector>

#include "explore/run/address_space.hpp"
#include "symbols/frame.hpp"

namespace ringside::explorer {

struct CriticalSection {
  struct Access {
    Range range;  ///< Empty for an atomic load.
    const std::vector<symbols::Frame>* site;
    bool writes;
  };

  Address mutex = 0;  ///< 0 once the thread has done anything else.
  std::vector<Access> accesses;
};

}  // namespace ringside::explorer
