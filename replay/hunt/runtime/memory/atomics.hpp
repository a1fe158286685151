// Atomic operations under a subset of the C++ memory model: no run has an outcome that the model forbids.
//
// An operation usually comes after the latest store to its location. It may come after an older store, unless a newer
// one is *known* to its thread: the newer store, or a load of it, happens before the operation. A load then reads a
// stale value, and a store goes before the newer stores in the modification order, so they overwrite it. The seq_cst
// operations are ordered as they are executed. So no seq_cst operation, and nothing after a seq_cst fence, may skip a
// store that an earlier seq_cst operation has written, read or fenced.
#pragma once

#include "hunt/runtime/memory/location.hpp"
#include "hunt/runtime/memory/observer.hpp"

namespace ringside::hunt {

/// The values are the compiler's, and match std::memory_order.
enum class Order : std::uint8_t { relaxed, consume, acquire, release, acq_rel, seq_cst };

struct AtomicAccess {
  ObservedThread& self;
  std::uintptr_t address;
  std::uint8_t size;
  Caller caller;
};

/// The store that an operation reads, or that it follows in the modification order.
struct Predecessor {
  Location& location;
  std::uint32_t age;
  Value value;
};

// Called after the operation has taken its step. `in_memory` is the value that the real memory holds.
Predecessor choose_store_to_read(const AtomicAccess& access, Value in_memory, Order order);
Predecessor choose_store_to_follow(const AtomicAccess& access, Value in_memory, Order order);
Predecessor choose_store_to_compare(const AtomicAccess& access, Value in_memory, Value expected, Order order,
                                    Order failure_order);

void model_load(const AtomicAccess& access, const Predecessor& read, Order order) noexcept;
// The caller writes the value to memory, if the predecessor's age is 0.
void model_store(const AtomicAccess& access, const Predecessor& before, Value value, Order order) noexcept;
void model_update(const AtomicAccess& access, const Predecessor& read, Value value, Order order) noexcept;
void model_fence(Observer& observer, Order order) noexcept;

/// Whether the thread has only reread the same values for a while, so that its next step should yield.
bool is_spinning(Observer& observer) noexcept;
void see_all_stores(Observer& observer) noexcept;

}  // namespace ringside::hunt
