// The engine may not link zlib, and a capture's thread checksums all that it writes. So this CRC is slicing-by-16.
#include <array>

#include <ringside/detail/binary_format.hpp>

namespace ringside::detail {
namespace {

constexpr std::size_t kStride = 16;
using Tables = std::array<std::array<std::uint32_t, 256>, kStride>;

/// kTables[n][b] is the remainder of byte b with n zero bytes after it.
constexpr Tables kTables = [] {
  constexpr std::uint32_t kPolynomial = 0xEDB8'8320;
  Tables tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (std::array<std::uint32_t, 256>& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * kPolynomial;
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t checksum(std::string_view bytes) noexcept {
  std::uint32_t remainder = ~std::uint32_t{0};
  for (; bytes.size() >= kStride; bytes.remove_prefix(kStride)) {
    std::uint32_t next = 0;
    // Backwards, so that only the last four look-ups depend on the previous step's remainder.
#pragma GCC unroll 16
    for (std::size_t place = kStride; place-- != 0;) {
      const std::uint32_t carried = place < 4 ? remainder >> (8 * place) : 0;
      next ^= kTables[kStride - 1 - place][static_cast<std::uint8_t>(bytes[place] ^ carried)];
    }
    remainder = next;
  }
  for (const char byte : bytes) remainder = remainder >> 8 ^ kTables[0][static_cast<std::uint8_t>(byte ^ remainder)];
  return ~remainder;
}

}  // namespace ringside::detail
