#pragma once

#include "hunt/runtime/strategy/roster.hpp"

namespace ringside::hunt {

/// What a run reports to the planner: the sites that it reached, and which site followed which on the same object.
class Coverage {
 public:
  /// The last write to an object, or the last acquisition of a lock.
  struct LastUse {
    std::uint32_t tag;
    SiteHash site;
    ThreadNumber thread;
    std::uint32_t step;
  };

  struct State {
    std::array<LastUse, 2048> last_uses;
    std::array<std::uint16_t, 2 * kMaxSites> site_indices;  ///< Hash table of indices into Findings::sites, from 1.
    std::array<std::uint16_t, 4 * kMaxSites> pair_indices;
  };

  Coverage(Findings& findings, State& state) noexcept : findings_(findings), state_(state) {}

  /// Returns whether this is the run's first visit to the site.
  bool record_visit(SiteHash site) noexcept;
  /// Records that the thread now performs the operation of its latest step.
  void record_use(const Contender& thread, Access access) noexcept;
  /// The last use of the object of this thread's step. Null if there is none, or it has been evicted from the table.
  [[nodiscard]] const LastUse* last_use_of(const Contender& thread) const noexcept;

 private:
  [[nodiscard]] LastUse& entry_for(std::uint64_t hash) const noexcept {
    return state_.last_uses[(hash >> 48) % state_.last_uses.size()];
  }

  Findings& findings_;
  State& state_;
};

}  // namespace ringside::hunt
