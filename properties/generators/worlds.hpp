// Small simulations that say which steps can come next. Any walk through one is a history that the real thing could
// produce, so a case stays realistic however far it is shrunk.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "models/script.hpp"

namespace ringside::generators {

/// Threads 1 to `threads` on real recursive reader-writer locks: blocking, try and timed calls, upgrades and marks.
/// On a lock in `late_release_locks`, a release may be logged after the next holder's obtain.
class LockWorld {
 public:
  LockWorld(int threads, int locks, bool with_readers, std::set<int> late_release_locks);

  /// The script's lines above its steps.
  [[nodiscard]] models::Script opening() const { return {.late_release_locks = late_release_locks_}; }
  /// Without times. A step listed twice is twice as likely.
  [[nodiscard]] std::vector<models::Step> moves() const;
  void apply(const models::Step& step);

 private:
  struct Hold {
    int exclusive = 0;
    int shared = 0;
    bool markable = false;
  };

  struct Thread {
    std::optional<models::Step> waiting_for;
    std::optional<models::Step> unlogged_release;
    std::map<int, Hold> holds;
  };

  [[nodiscard]] bool can_obtain(int thread, int lock, models::Verb verb) const;
  void add_free_moves(int thread, int lock, std::vector<models::Step>& moves) const;
  void obtain(const models::Step& step);

  int locks_;
  bool with_readers_;
  std::set<int> late_release_locks_;
  std::map<int, Thread> threads_;
};

/// Writers that reserve, claim, publish and abandon in any interleaving, so that some stall and are lapped.
class RingWorld {
 public:
  RingWorld(int writers, models::RingShape shape) : shape_(shape), stages_(writers) {}

  [[nodiscard]] models::Script opening() const { return {.ring = shape_}; }
  [[nodiscard]] std::vector<models::Step> moves() const;
  void apply(const models::Step& step);

 private:
  models::RingShape shape_;
  std::vector<models::Verb> stages_;  ///< Each writer's last step.
};

/// A kernel that switches threads 1 to `threads` over its CPUs, while they open scopes and host fibers.
class SchedWorld {
 public:
  SchedWorld(int threads, int cpus) : running_(cpus), open_scopes_(threads + 1) {}

  [[nodiscard]] static models::Script opening() { return {}; }
  [[nodiscard]] std::vector<models::Step> moves() const;
  void apply(const models::Step& step);

 private:
  std::vector<int> running_;
  std::vector<int> open_scopes_;
  std::map<int, int> fiber_hosts_;
};

}  // namespace ringside::generators
