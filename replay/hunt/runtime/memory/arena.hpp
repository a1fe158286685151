// Memory for the race detector. It must not come from malloc, which is among the things that it watches.
#pragma once

#include <cstddef>
#include <new>

namespace ringside::hunt::arena {

/// Maps zeroed pages, which take physical memory only once they are touched.
void* reserve(std::size_t bytes) noexcept;

void* allocate(std::size_t bytes) noexcept;
void free(void* block, std::size_t bytes) noexcept;

template <typename Object>
Object* make() noexcept {
  return new (allocate(sizeof(Object))) Object{};
}

/// The same as reserve(), but far from where the system puts mappings, so that the program's own stay where they were.
void* reserve_aside(std::size_t bytes) noexcept;

/// A large table that starts as zeros, and is mapped when it is first used. As a plain variable it would count against
/// the limit of a program that locks its memory.
template <typename Table>
class LazyTable {
 public:
  [[nodiscard]] bool is_mapped() const noexcept { return table_ != nullptr; }
  Table& operator*() noexcept { return *operator->(); }
  Table* operator->() noexcept {
    return is_mapped() ? table_ : table_ = static_cast<Table*>(reserve_aside(sizeof(Table)));
  }

 private:
  Table* table_ = nullptr;
};

}  // namespace ringside::hunt::arena
