#include "analysis/cycles/lock_order.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/cycles/graph.hpp"
#include "analysis/cycles/lock_attempts.hpp"
#include "analysis/cycles/order_witness.hpp"

namespace ringside::analysis {
namespace {

using log::FindingKind;

// The graph leads from a held lock, through the nestings that hold it, to the lock that an attempt wants. That takes
// two edges for each nesting, where an edge from each held lock to each wanted one would take a quadratic number.
std::vector<std::uint32_t> groups_of_locks(const LockAttempts& all, std::uint32_t locks) {
  std::vector<Adjacency::Pair> edges;
  for (std::uint32_t number = 1; number < all.nestings.size(); ++number) {
    edges.emplace_back(raw(all.nestings[number].lock), locks + number);
    edges.emplace_back(locks + all.nestings[number].outer, locks + number);
  }
  for (const Attempt& attempt : all.attempts) edges.emplace_back(locks + attempt.nesting, raw(attempt.wanted));
  return strong_groups({locks + static_cast<std::uint32_t>(all.nestings.size()), edges});
}

/// For each attempt, whether a different thread held its wanted lock during some attempt. Only such an attempt can be
/// part of a cycle.
std::vector<bool> opposed_attempts(const LockAttempts& all, std::uint32_t locks) {
  constexpr ThreadId kSeveral{~std::uint32_t{0}};
  using SoleThread = std::optional<ThreadId>;
  const auto add = [&](SoleThread& holder, SoleThread other) {
    if (other) holder = holder.value_or(*other) == other ? other : kSeveral;
  };
  std::vector<SoleThread> of_nestings(all.nestings.size());
  std::vector<SoleThread> of_locks(locks);
  for (const Attempt& attempt : all.attempts) add(of_nestings[attempt.nesting], attempt.thread);
  for (std::size_t number = all.nestings.size(); --number != 0;) {
    add(of_nestings[all.nestings[number].outer], of_nestings[number]);
    add(of_locks[raw(all.nestings[number].lock)], of_nestings[number]);
  }
  std::vector<bool> opposed;
  opposed.reserve(all.attempts.size());
  for (const Attempt& attempt : all.attempts)
    opposed.push_back(of_locks[raw(attempt.wanted)].value_or(attempt.thread) != attempt.thread);
  return opposed;
}

}  // namespace

void find_lock_orders(Analysis& analysis, const LockFacts& facts) {
  // The budget of the search. The groups share kSteps, and each gets kStepsAnAttempt more for each of its attempts.
  constexpr std::uint64_t kSteps = 20'000'000;
  constexpr std::uint64_t kStepsAnAttempt = 100;
  const LockAttempts all = collect_attempts(analysis, facts);
  analysis.suppressed += all.suppressed;
  const auto give_up_at = [&](EventIndex wait) {
    analysis.findings.push_back({FindingKind::lock_order_incomplete, analysis.log.event(wait).line, wait});
  };
  if (all.given_up_at != log::kNoEvent) give_up_at(all.given_up_at);
  if (all.attempts.empty()) return;

  const std::uint32_t lock_count = analysis.log.locks.size();
  const std::vector<std::uint32_t> groups = groups_of_locks(all, lock_count);
  std::vector<Adjacency::Pair> members(lock_count);
  for (std::uint32_t lock = 0; lock < lock_count; ++lock) members[lock] = {groups[lock], lock};
  const Adjacency locks_in(static_cast<std::uint32_t>(groups.size()), members);
  const std::vector<bool> opposed = opposed_attempts(all, lock_count);
  std::map<std::uint32_t, std::vector<std::uint32_t>> attempts_in;
  for (std::uint32_t number = 0; number < all.attempts.size(); ++number) {
    const std::uint32_t group = groups[raw(all.attempts[number].wanted)];
    if (locks_in[group].size() > 1 && opposed[number]) attempts_in[group].push_back(number);
  }
  for (const auto& [group, attempts] : attempts_in) {
    const std::uint64_t steps = kSteps / attempts_in.size() + std::min(kStepsAnAttempt * attempts.size(), kSteps);
    std::vector<std::uint32_t> certain = attempts;
    std::erase_if(certain, [&](std::uint32_t number) { return all.attempts[number].follows_gap; });
    Witness witness = find_witness(all, certain, locks_in[group], steps);
    if (!witness.cycle.empty()) {
      analysis.cycles.push_back(std::move(witness.cycle));
    } else if (!witness.is_complete) {
      give_up_at(all.attempts[attempts.back()].wait);
    } else if (certain.size() != attempts.size()) {
      const Witness doubtful = find_witness(all, attempts, locks_in[group], steps);
      if (!doubtful.is_complete && doubtful.cycle.empty()) give_up_at(all.attempts[attempts.back()].wait);
      if (doubtful.cycle.empty()) continue;
      const EventIndex wait = doubtful.cycle.front().wait;
      analysis.findings.push_back(
          {FindingKind::lock_order_incomplete, analysis.log.event(wait).line, wait, doubtful.cycle.back().wait});
    }
  }
}

}  // namespace ringside::analysis
