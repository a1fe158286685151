// Which of the check's accesses to memory have been reached, by a hash of their address in the code.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "explore/model/operation.hpp"

namespace ringside::explorer {

class CodeCoverage {
 public:
  void clear() { *this = {}; }
  void note(Address site) { reached_ += std::exchange(is_reached_[site / 4 % is_reached_.size()], true) ? 0 : 1; }
  [[nodiscard]] std::uint32_t reached() const { return reached_; }

 private:
  std::array<bool, std::size_t{1} << 16> is_reached_{};
  std::uint32_t reached_ = 0;
};

}  // namespace ringside::explorer
