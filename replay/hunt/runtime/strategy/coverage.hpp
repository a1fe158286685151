#pragma once

#include "hunt/runtime/strategy/roster.hpp"

namespace ringside::hunt {

/// What a run tells the planner: the sites that it came to, and which followed which on one object.
class Coverage {
 public:
  /// The last write to an object, or hold of a lock.
  struct LastUse {
    std::uint32_t tag;
    SiteHash site;
    ThreadNumber thread;
    std::uint32_t step;
  };

  struct State {
    std::array<LastUse, 2048> last_uses;
    std::array<std::uint16_t, 2 * kMaxSites> site_indices;  ///< A hash table of places in Findings::sites, from 1.
    std::array<std::uint16_t, 4 * kMaxSites> pair_indices;
  };

  Coverage(Findings& findings, State& state) noexcept : findings_(findings), state_(state) {}

  /// Returns whether this run had not come to it yet.
  bool record_visit(SiteHash site) noexcept;
  /// The thread does the operation of its latest step now.
  void record_use(const Contender& thread, Access access) noexcept;
  /// Null when no thread has written the object of this thread's step, as far as is remembered.
  [[nodiscard]] const LastUse* last_use_of(const Contender& thread) const noexcept;

 private:
  [[nodiscard]] LastUse& entry_for(std::uint64_t hash) const noexcept {
    return state_.last_uses[(hash >> 48) % state_.last_uses.size()];
  }

  Findings& findings_;
  State& state_;
};

}  // namespace ringside::hunt
