#include "engine/allocation_watch.hpp"

#include <new>

thread_local void (*ringside::on_allocation)() = nullptr;

// A capture allocates its writers with the aligned, nothrow operator new, so replacing that one overload catches them.
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  try {
    if (ringside::on_allocation != nullptr) ringside::on_allocation();
    return operator new(bytes, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
