#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <string_view>
#include <type_traits>

namespace ringside::log {

/// A count, length or number that runs past the bytes that are there.
class OutOfBytes : public std::exception {};

/// Reads little-endian data from the front of some bytes. Throws OutOfBytes.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes = {}) noexcept : rest_(bytes) {}

  [[nodiscard]] std::string_view rest() const noexcept { return rest_; }
  [[nodiscard]] bool empty() const noexcept { return rest_.empty(); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw OutOfBytes();
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename Number>
    requires std::is_trivially_copyable_v<Number>
  Number fixed() {
    Number number;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed<std::uint8_t>();
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    throw OutOfBytes();
  }

 private:
  std::string_view rest_;
};

}  // namespace ringside::log
