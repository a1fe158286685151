// All that a strategy may know of a run: its threads, and whose turn it is.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hunt/protocol/region.hpp"

namespace ringside::hunt {

inline constexpr SimulatedTime kNever = SimulatedTime::max();

/// Threads with the same AddressSpace share their memory, so their addresses can be compared.
enum class AddressSpace : std::uint32_t {};

/// A thread, as a strategy sees it. The layers above derive from it.
struct Contender {
  ThreadNumber number;
  std::uint32_t steps;
  Operation operation;  ///< At its latest step.
  bool is_runnable;
  bool is_held;  ///< Paused by a Hold of the search's plan.
  SiteHash site;
  AddressSpace address_space;
  std::uintptr_t object;   ///< What its latest step acts on, or 0.
  SimulatedTime wakes_at;  ///< When its sleep or timeout ends. kNever unless it is blocked.
  std::int64_t priority;
  std::uint64_t picked_at;  ///< Outcome::effort when the search last chose it, or it woke.
};

/// The live threads of a run.
/// Each process maps the roster at a different address, so it stores offsets from itself and not pointers.
class Roster {
 public:
  void add(Contender& thread) noexcept { offsets_.push(offset_of(thread)); }
  void remove(Contender& thread) noexcept {
    offsets_.size -= static_cast<std::uint32_t>(std::ranges::remove(offsets_.all(), offset_of(thread)).size());
  }
  [[nodiscard]] std::uint32_t size() const noexcept { return offsets_.size; }

  /// The first thread, in order of creation, for which `test` is true. `Kind` is the derived type that the caller's
  /// layer knows every thread to have.
  template <typename Kind = Contender, typename Test>
  Kind* find(Test test) {
    for (const std::int32_t offset : offsets_.all()) {
      Kind& thread = static_cast<Kind&>(*reinterpret_cast<Contender*>(reinterpret_cast<std::byte*>(this) + offset));
      if (test(thread)) return &thread;
    }
    return nullptr;
  }

  template <typename Kind = Contender, typename Visitor>
  void for_each(Visitor visit) {
    find<Kind>([&](Kind& thread) { return visit(thread), false; });
  }

  Turn turn;
  std::uint64_t turn_began;  ///< Outcome::steps when `turn` began.
  std::uint32_t runnable;

 private:
  std::int32_t offset_of(Contender& thread) noexcept {
    return static_cast<std::int32_t>(reinterpret_cast<std::byte*>(&thread) - reinterpret_cast<std::byte*>(this));
  }

  List<std::int32_t, kMaxThreads> offsets_;
};

/// Whether runnable threads may still be delayed until `deadline` without exceeding --max-delay.
inline bool may_delay_until(const Region& region, SimulatedTime deadline) noexcept {
  const Outcome& outcome = region.findings.outcome;
  return deadline != kNever && deadline - outcome.now <= region.orders.conditions.max_delay - outcome.delay;
}

}  // namespace ringside::hunt
