// Each thread of a body has a fixed range of addresses, the same in every execution and every process, so that code
// which hashes or compares pointers behaves the same again.
#pragma once

#include <cstddef>

#include "explore/model/operation.hpp"

namespace ringside::explorer {

struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] constexpr bool contains(Address address) const { return address >= begin && address < end; }
  [[nodiscard]] constexpr bool covers(Range other) const { return other.begin >= begin && other.end <= end; }
  [[nodiscard]] constexpr bool overlaps(Range other) const { return other.begin < end && begin < other.end; }
  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }
};

/// Holds nothing, and begins above every address.
inline constexpr Range kNoRange{~Address{0}, 0};

inline constexpr Address kPage = 4096;
inline constexpr Address kMebibyte = Address{1} << 20;
inline constexpr Address kBytesPerThread = 1024 * kMebibyte;
inline constexpr Range kBodySpace{Address{0x20} << 32, (Address{0x20} << 32) + kMaxThreads* kBytesPerThread};

constexpr Range part_of(ThreadNumber thread, Address from_mebibyte, Address to_mebibyte) {
  const Address base = kBodySpace.begin + thread * kBytesPerThread;
  return {base + from_mebibyte * kMebibyte, base + to_mebibyte * kMebibyte};
}

// The gaps stay unmapped, so that a stack that overflows faults.
constexpr Range thread_locals_of(ThreadNumber thread) { return part_of(thread, 0, 32); }
constexpr Range stack_of(ThreadNumber thread) { return part_of(thread, 48, 56); }
constexpr Range heap_of(ThreadNumber thread) { return part_of(thread, 64, 1024); }

/// The address must be in kBodySpace.
constexpr ThreadNumber owner_of(Address address) {
  return static_cast<ThreadNumber>((address - kBodySpace.begin) / kBytesPerThread);
}

constexpr Address rounded_up(Address address, Address alignment) {
  return (address + alignment - 1) & ~(alignment - 1);
}

template <typename Object = void>
Object* pointer_to(Address address) {
  return reinterpret_cast<Object*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline Address address_of(const volatile void* pointer) { return reinterpret_cast<Address>(pointer); }
inline Range range_of(const volatile void* pointer, std::size_t size) {
  return {address_of(pointer), address_of(pointer) + size};
}

}  // namespace ringside::explorer
