#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace ringside::detail {

/// Storage outside memory for the older part of a long history.
class Overflow {
 public:
  virtual ~Overflow() = default;
  /// Returns the offset at which the bytes start.
  virtual std::uint64_t append(std::string_view bytes) = 0;
  /// Fills `bytes`. Several threads may read at once.
  virtual void read(std::uint64_t offset, std::span<char> bytes) const = 0;
};

}  // namespace ringside::detail
