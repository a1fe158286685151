#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <string_view>

namespace ringside::interpose {

/// The program or library that an address lies in. Finding it takes no lock, unlike dladdr, which could deadlock.
struct Module {
  /// The path is empty for the heap and the stack.
  explicit Module(const void* inside) noexcept;

  std::array<char, PATH_MAX> path;
  std::uintptr_t load_address = 0;
  std::uintptr_t offset = 0;  ///< The address, as the file numbers it.
};

/// As the loader has it, which is empty for the program itself.
std::string_view library_name_of(const void* inside) noexcept;
/// Tells modules apart, and costs less than a Module. All ones for the heap and the stack.
std::uintptr_t load_address_of(const void* inside) noexcept;

}  // namespace ringside::interpose
