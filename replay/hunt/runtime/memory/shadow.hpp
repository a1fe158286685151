// Who last touched each eight bytes, for finding data races: two accesses, one of them a write and one of them plain,
// with neither happening before the other. Like ThreadSanitizer, it keeps only a few accesses to each.
#pragma once

#include "hunt/runtime/memory/location.hpp"
#include "hunt/runtime/memory/observer.hpp"

namespace ringside::hunt {

enum class Touch : std::uint8_t { read, write, atomic_read, atomic_write, free };

/// Ends the run at a race, unless races are allowed. `code` is the return address of the instrumentation's call.
void check_access(ObservedThread& self, std::uintptr_t address, std::size_t size, Touch touch,
                  std::uintptr_t code) noexcept;
/// The memory starts a new life.
void forget_memory(std::uintptr_t address, std::size_t size) noexcept;
/// Races on this memory are meant, as an annotation says.
void accept_races_on(std::uintptr_t address, std::size_t size) noexcept;

/// It lasts until a plain write covers it.
Location& location_at(std::uintptr_t address, std::uint8_t size) noexcept;

}  // namespace ringside::hunt
