// Atomic operations under the C++ memory model, or rather a part of it, so that no run is one that the model forbids.
//
// The stores to a location are ordered as they are executed. A load may read an older one than the latest, unless a
// newer one is known to its thread: that store, or a load of it, happens before. Updates and seq_cst loads always read
// the latest. A seq_cst fence makes every earlier store known to all that happens after it. So the order of execution
// is a valid order of the seq_cst operations.
#pragma once

#include "hunt/runtime/memory/location.hpp"
#include "hunt/runtime/memory/observer.hpp"

namespace ringside::hunt {

/// With the compiler's numbers, which are std::memory_order's.
enum class Order : std::uint8_t { relaxed, consume, acquire, release, acq_rel, seq_cst };

struct AtomicAccess {
  ObservedThread& self;
  std::uintptr_t address;
  std::uint8_t size;
  Caller caller;
};

/// Each is called after its step, with what the memory held. The caller does the real store.
Value model_load(const AtomicAccess& access, Value in_memory, Order order, bool may_be_stale);
void model_store(const AtomicAccess& access, Value in_memory, Value value, Order order) noexcept;
void model_update(const AtomicAccess& access, Value in_memory, Value value, Order order) noexcept;
void model_fence(Observer& observer, Order order) noexcept;

/// Whether the thread has only reread the same values for a while, so that its next step should give way.
bool is_spinning(Observer& observer) noexcept;
void see_all_stores(Observer& observer) noexcept;

}  // namespace ringside::hunt
