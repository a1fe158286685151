#pragma once

#include <cstdint>

namespace ringside::interpose {

inline constexpr std::uintptr_t kPageBytes = 4096;

inline std::uintptr_t address_of(const volatile void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

template <typename Pointee = void>
Pointee* pointer_to(std::uintptr_t address) noexcept {
  return reinterpret_cast<Pointee*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace ringside::interpose
