#pragma once

#include <array>
#include <climits>
#include <cstdint>

namespace ringside::preload {

/// The program or library that an address lies in. Finding it takes no lock, unlike dladdr, which could deadlock.
struct Module {
  /// The path is empty for the heap and the stack.
  explicit Module(const void* inside) noexcept;

  std::array<char, PATH_MAX> path;
  std::uintptr_t load_address = 0;
  std::uintptr_t offset = 0;  ///< The address, as the file numbers it.
};

/// Whether the address is in one of the standard library's locking functions, such as std::mutex::lock when that is not
/// inlined. Each module's symbols are read once.
bool is_in_locking_library(const Module& module) noexcept;
void forget_modules() noexcept;

}  // namespace ringside::preload
