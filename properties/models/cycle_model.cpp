// Deadlocks by transitive closure, and lock orders by trying every sequence of attempts.
#include <algorithm>
#include <map>
#include <set>

#include "models/prediction.hpp"

namespace ringside::models {
namespace {

using Edges = std::set<std::pair<int, int>>;
using Standings = std::map<int, std::map<int, Standing>>;  ///< By lock, then by thread.

Edges closure_of(Edges relation) {
  for (std::size_t before = 0; before != relation.size();) {
    before = relation.size();
    for (const auto& [from, via] : Edges(relation)) {
      for (const auto& [also_via, to] : Edges(relation)) {
        if (via == also_via) relation.emplace(from, to);
      }
    }
  }
  return relation;
}

/// The least node that reaches this one and is reached by it.
int group_of(int node, const Edges& closure) {
  for (const auto& [from, to] : closure) {
    if (to == node && closure.contains({to, from})) return from;
  }
  return node;
}

std::size_t count_deadlocks(const Standings& locks) {
  Edges waits_for;
  for (const auto& [lock, threads] : locks) {
    for (const auto& [waiter, wish] : threads) {
      for (const auto& [holder, hold] : threads) {
        if ((wish.wants_exclusively || wish.wants_shared) && hold.owns && holder != waiter)
          waits_for.emplace(waiter, holder);
        if (wish.wants_exclusively && hold.reads) waits_for.emplace(waiter, holder);
      }
    }
  }
  const Edges closure = closure_of(waits_for);
  std::set<int> groups;
  for (const auto& [from, to] : closure) {
    if (from == to) groups.insert(group_of(from, closure));
  }
  return groups.size();
}

struct LockAttempt {
  int thread = 0;
  int wanted = 0;
  bool wants_shared = false;
  std::map<int, bool> holds;  ///< For each lock, whether exclusively.
  auto operator<=>(const LockAttempt&) const = default;
};

bool keeps_out(const LockAttempt& holder, const LockAttempt& waiter) {
  return holder.wanted != waiter.wanted && holder.holds.contains(waiter.wanted) &&
         (holder.holds.at(waiter.wanted) || !waiter.wants_shared);
}

bool can_coincide(const LockAttempt& one, const LockAttempt& other) {
  return one.thread != other.thread && one.wanted != other.wanted &&
         std::ranges::none_of(one.holds, [&](const auto& hold) {
           return other.holds.contains(hold.first) && (hold.second || other.holds.at(hold.first));
         });
}

bool can_close(const std::vector<LockAttempt>& path, const std::set<LockAttempt>& attempts) {
  if (path.size() > 1 && keeps_out(path.front(), path.back())) return true;
  return std::ranges::any_of(attempts, [&](const LockAttempt& next) {
    if (!keeps_out(next, path.back())) return false;
    if (!std::ranges::all_of(path, [&](const LockAttempt& earlier) { return can_coincide(earlier, next); }))
      return false;
    std::vector<LockAttempt> longer = path;
    longer.push_back(next);
    return can_close(longer, attempts);
  });
}

/// There is one finding for each strongly connected component of the lock-order graph that can deadlock. Edges into a
/// lock that only one thread uses are left out, so such a lock never merges two components.
std::size_t count_lock_orders(const std::set<LockAttempt>& attempts, const std::map<int, std::set<int>>& users) {
  Edges before;
  for (const LockAttempt& attempt : attempts) {
    if (users.at(attempt.wanted).size() == 1) continue;
    for (const auto& [held, exclusively] : attempt.holds) before.emplace(held, attempt.wanted);
  }
  const Edges closure = closure_of(before);
  std::set<int> groups;
  for (const LockAttempt& attempt : attempts) {
    if (can_close({attempt}, attempts)) groups.insert(group_of(attempt.wanted, closure));
  }
  return groups.size();
}

}  // namespace

void predict_cycles(const std::vector<PlacedStep>& steps, Prediction& prediction) {
  Standings locks;
  std::set<LockAttempt> attempts;
  std::map<int, std::set<int>> users;
  for (const PlacedStep& step : steps) {
    if (!prediction.standings.contains(step.place)) continue;
    users[step.subject].insert(step.thread);
    locks[step.subject] = prediction.standings[step.place];
    if (!is_wait(step.verb) || locks[step.subject][step.thread].owns) continue;
    LockAttempt attempt{step.thread, step.subject, step.verb == Verb::wait_shared};
    for (auto& [lock, threads] : locks) {
      if (threads[step.thread].owns || threads[step.thread].reads) attempt.holds[lock] = threads[step.thread].owns;
    }
    attempts.insert(attempt);
  }
  prediction.cycles.insert(prediction.cycles.end(), count_deadlocks(locks), "deadlock");
  prediction.cycles.insert(prediction.cycles.end(), count_lock_orders(attempts, users), "lock_order");
}

}  // namespace ringside::models
