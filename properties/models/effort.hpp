#pragma once

#include <cmath>
#include <cstdlib>
#include <string>

namespace ringside::models {

/// How many cases a test tries: its usual number, times RINGSIDE_EFFORT.
inline int with_effort(int usual) {
  const char* const factor = std::getenv("RINGSIDE_EFFORT");
  return factor == nullptr ? usual : static_cast<int>(std::ceil(usual * std::stod(factor)));
}

}  // namespace ringside::models
