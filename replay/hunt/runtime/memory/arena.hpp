// Memory for the race detector. It must not come from malloc, which is among the things that it watches.
#pragma once

#include <cstddef>
#include <new>

namespace ringside::hunt::arena {

/// Zeros that take memory only once they are touched.
void* reserve(std::size_t bytes) noexcept;

void* allocate(std::size_t bytes) noexcept;
void free(void* block, std::size_t bytes) noexcept;

template <typename Object>
Object* make() noexcept {
  return new (allocate(sizeof(Object))) Object{};
}

}  // namespace ringside::hunt::arena
