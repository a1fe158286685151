// The wait-for graph at the end of the log.
//
// There is a node for each thread, and four for each open lock. *owner*, *readers* and *writers* point to the lock's
// owner, shared holders and waiting writers. *retake* also points to the owner, for sleepers that must relock a
// condition's mutex. So w writers waiting for r readers take w + r edges, not w * r.
#pragma once

#include <span>
#include <vector>

#include "analysis/cycles/final_states.hpp"
#include "analysis/cycles/graph.hpp"

namespace ringside::analysis {

class WaitGraph {
 public:
  WaitGraph(const Analysis& analysis, const FinalStates& final_states);

  [[nodiscard]] std::uint32_t size() const noexcept {
    return thread_count_ + kRoles * static_cast<std::uint32_t>(locks_.size());
  }
  [[nodiscard]] bool is_thread(std::uint32_t node) const noexcept { return node < thread_count_; }
  /// Whether a thread that points to this node waits in a call to lock.
  [[nodiscard]] bool is_lock_wait(std::uint32_t node) const noexcept {
    return !is_thread(node) && role_of(node) != retake;
  }
  [[nodiscard]] std::span<const Adjacency::Pair> edges() const noexcept { return edges_; }
  [[nodiscard]] std::span<const LockResult* const> open_locks() const noexcept { return locks_; }

  /// With no `next` node, the thread is a sleeper.
  [[nodiscard]] CycleStep step_of(std::uint32_t thread, std::optional<std::uint32_t> next) const;
  /// The path starts with a thread. If `is_closed`, it is a cycle. Otherwise it ends with a sleeper.
  [[nodiscard]] Cycle steps_along(std::span<const std::uint32_t> path, bool is_closed) const;

 private:
  enum Role : std::uint8_t { owner, readers, writers, retake };
  static constexpr std::uint32_t kRoles = 4;

  [[nodiscard]] Role role_of(std::uint32_t node) const noexcept {
    return static_cast<Role>((node - thread_count_) % kRoles);
  }
  [[nodiscard]] LockId lock_of(std::uint32_t node) const noexcept {
    return locks_[(node - thread_count_) / kRoles]->id;
  }
  void add_lock(const LockResult& lock, log::LockDeclaration declaration);

  const FinalStates& final_states_;
  std::uint32_t thread_count_;
  std::vector<const LockResult*> locks_;  ///< In order of LockId.
  std::vector<Adjacency::Pair> edges_;
};

}  // namespace ringside::analysis
