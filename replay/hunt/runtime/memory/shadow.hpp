// Shadow memory: the latest accesses to each eight bytes, for finding data races. A race is two accesses, at least one
// a write and at least one not atomic, where neither happens before the other. As in ThreadSanitizer, only a few
// accesses are kept for each eight bytes.
#pragma once

#include "hunt/runtime/memory/location.hpp"
#include "hunt/runtime/memory/observer.hpp"

namespace ringside::hunt {

enum class Touch : std::uint8_t { read, write, atomic_read, atomic_write, free };

/// Ends the run at a race, unless races are allowed. `code` is the return address of the instrumentation's call.
void check_access(ObservedThread& self, std::uintptr_t address, std::size_t size, Touch touch,
                  std::uintptr_t code) noexcept;
/// Forgets all earlier accesses, because the memory is being reused.
void forget_memory(std::uintptr_t address, std::size_t size) noexcept;
/// An annotation says that races on this memory are intended.
void accept_races_on(std::uintptr_t address, std::size_t size) noexcept;

/// The history of the atomic variable at this address. It lasts until a non-atomic write overwrites the variable.
Location& location_at(std::uintptr_t address, std::uint8_t size) noexcept;

}  // namespace ringside::hunt
