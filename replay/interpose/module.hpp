#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <string_view>

namespace ringside::interpose {

/// The program or library that contains an address. The look-up takes no lock, unlike dladdr, which could deadlock.
struct Module {
  /// The path is empty for the heap and the stack.
  explicit Module(const void* inside) noexcept;

  std::array<char, PATH_MAX> path;
  std::uintptr_t load_address = 0;
  std::uintptr_t offset = 0;  ///< The address relative to `load_address`, as the file's symbols give it.
};

/// The dynamic loader's name for the module. Empty for the main program.
std::string_view library_name_of(const void* inside) noexcept;
/// Identifies a module more cheaply than constructing a Module. All ones for the heap and the stack.
std::uintptr_t load_address_of(const void* inside) noexcept;

}  // namespace ringside::interpose
