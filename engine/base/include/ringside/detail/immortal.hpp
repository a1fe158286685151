#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace ringside::detail {

/// The one object of its type, made on first use and never destroyed: threads may use it while the program exits.
template <typename Object>
Object& immortal() {
  alignas(Object) static std::array<std::byte, sizeof(Object)> storage;
  static Object& object = *new (storage.data()) Object();
  return object;
}

}  // namespace ringside::detail
