#include "explore/run/loops/unwind_entry.hpp"

#include <array>
#include <cstring>
#include <string_view>

// From libgcc. It sets the third word of `bases` to the function's start.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const void* _Unwind_Find_FDE(void* code, void* bases);

namespace ringside::explorer {
namespace {

// DWARF's encodings of a pointer.
constexpr std::uint8_t kOmitted = 0xFF;
constexpr std::uint8_t kLeb128 = 0x01;
constexpr std::uint8_t kAbsolute32 = 0x03;
constexpr std::uint8_t kRelative32 = 0x1B;

template <typename Number>
Number take_number(Address& next) {
  Number number = 0;
  std::memcpy(&number, pointer_to(next), sizeof number);
  next += sizeof number;
  return number;
}

Address take_leb128(Address& next) {
  Address number = 0;
  for (int shift = 0;; shift += 7) {
    const std::uint8_t byte = take_number<std::uint8_t>(next);
    number |= Address{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

/// Reads the table of call sites in the function's language-specific data.
bool add_landing_pads(Address next, UnwindEntry& entry) {
  if (take_number<std::uint8_t>(next) != kOmitted) return false;
  if (take_number<std::uint8_t>(next) != kOmitted) take_leb128(next);
  if (take_number<std::uint8_t>(next) != kLeb128) return false;
  const Address length = take_leb128(next);
  for (const Address end = next + length; next < end; take_leb128(next)) {
    const Address begin = entry.code.begin + take_leb128(next);
    const Range calls{begin, begin + take_leb128(next)};
    if (const Address pad = take_leb128(next)) entry.landing_pads.push_back({calls, entry.code.begin + pad});
  }
  return true;
}

}  // namespace

std::optional<UnwindEntry> unwind_entry_at(Address code) {
  std::array<Address, 3> bases{};
  Address next = address_of(_Unwind_Find_FDE(pointer_to(code), bases.data()));
  if (next == 0) return std::nullopt;
  const Address link = next += sizeof(std::uint32_t);
  const Address common = link - take_number<std::uint32_t>(next);
  const Address start = next;
  if (start + take_number<std::int32_t>(next) != bases[2]) return std::nullopt;
  UnwindEntry entry{{bases[2], bases[2] + take_number<std::uint32_t>(next)}};
  if (take_leb128(next) == 0) return entry;

  // The CIE of functions that have landing pads always has this layout.
  constexpr Address kAugmentationOffset = 9;
  constexpr Address kDataEncodingOffset = 23;
  if (std::string_view(pointer_to<const char>(common + kAugmentationOffset)) != "zPLR") return std::nullopt;
  const std::uint8_t encoding = *pointer_to<std::uint8_t>(common + kDataEncodingOffset);
  if (encoding != kAbsolute32 && encoding != kRelative32) return std::nullopt;
  const Address base = encoding == kRelative32 ? next : 0;
  const std::int32_t data = take_number<std::int32_t>(next);
  return data == 0 || add_landing_pads(base + data, entry) ? std::optional(std::move(entry)) : std::nullopt;
}

}  // namespace ringside::explorer
