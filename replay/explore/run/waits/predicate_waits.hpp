// Finds the waits at which a spurious wake-up can show nothing new.
//
// A thread that locks, calls condition_variable::wait(lock, predicate) and wakes for no reason might as well have
// locked later, and the search runs that execution too. This holds unless it did something between the lock and the
// wait that conflicts with another thread, such as reading a counter that changes while it sleeps. That is checked each
// time it wakes. If it did, the search starts over with spurious wake-ups at that wait.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "explore/run/memory/memory.hpp"

namespace ringside::explorer {

class PredicateWaits {
 public:
  explicit PredicateWaits(Memory& memory) : memory_(memory) {}

  void begin_search(bool is_on) {
    is_on_ = is_on;
    needing_spurious_.clear();
  }

  void note_lock(Thread& thread, Address mutex) const {
    thread.section.mutex = is_on_ && thread.spurious_left != 0 ? mutex : 0;
    thread.section.accesses.clear();
  }
  /// Call these two while the thread's `section` has a mutex.
  static void note_access(Thread& thread, Range range, Touch touch, Address site);
  static void note_operation(Thread& thread, const Operation& operation);

  /// Call it as the thread begins to wait. If it returns true, call check_after_waking() with what happened before it.
  [[nodiscard]] bool skips_spurious_wakeup(Thread& thread, Address mutex, Address caller);
  void check_after_waking(const Thread& thread, const View& before_wait, Address caller);

  [[nodiscard]] bool has_learned() const { return has_learned_; }
  void start_over() { has_learned_ = false; }

 private:
  bool is_inside_wait(const CallSite* site);

  Memory& memory_;
  bool is_on_ = false;
  bool has_learned_ = false;
  std::unordered_set<const CallSite*> needing_spurious_;
  std::unordered_map<const CallSite*, bool> inside_wait_;
};

}  // namespace ringside::explorer
