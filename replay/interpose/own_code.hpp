// The address range of the code of the library that includes this file.
#pragma once

#include "interpose/address.hpp"

// The linker defines these for each library.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start, __etext;

namespace ringside::interpose {

struct CodeRange {
  std::uintptr_t begin;
  std::uintptr_t bytes;
};

inline CodeRange own_code() noexcept {
  return {address_of(&__ehdr_start), address_of(&__etext) - address_of(&__ehdr_start)};
}

inline bool is_own_code(std::uintptr_t code) noexcept { return code - own_code().begin < own_code().bytes; }

}  // namespace ringside::interpose
