#include "analysis/cycles/order_witness.hpp"

#include <algorithm>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "analysis/cycles/graph.hpp"

namespace ringside::analysis {
namespace {

constexpr std::uint32_t kFar = ~std::uint32_t{0};

/// An attempt, with one of the locks that it held. Locks are numbered within the group.
struct Edge {
  std::uint32_t held;
  std::uint32_t wanted;
  const Attempt* attempt;
  bool held_shared;
};

Adjacency edges_by(std::uint32_t Edge::* end, const std::vector<Edge>& edges, std::size_t locks) {
  std::vector<Adjacency::Pair> pairs;
  pairs.reserve(edges.size());
  for (const Edge& edge : edges) pairs.emplace_back(edge.*end, pairs.size());
  return {static_cast<std::uint32_t>(locks), pairs};
}

class Search {
 public:
  Search(const LockAttempts& all, std::vector<Edge> edges, std::size_t locks, std::size_t threads, std::uint64_t steps)
      : all_(all),
        edges_(std::move(edges)),
        from_(edges_by(&Edge::held, edges_, locks)),
        into_(edges_by(&Edge::wanted, edges_, locks)),
        longest_(static_cast<std::uint32_t>(std::min(locks, threads))),
        steps_left_(static_cast<std::int64_t>(steps)),
        distances_(locks, kFar),
        on_path_(locks) {}

  [[nodiscard]] bool has_given_up() const noexcept { return steps_left_ < 0; }

  std::vector<Edge> run() {
    for (const std::uint32_t start : edges_against_the_order()) {
      if (has_given_up()) break;
      push(edges_[start]);
      measure_distances();
      const std::uint32_t distance = distances_[edges_[start].wanted];
      bool was_cut_short = distance != kFar;
      for (std::uint32_t limit = distance + 1; was_cut_short && !has_given_up(); limit += (limit + 1) / 2) {
        was_cut_short = false;
        if (close_within(limit, was_cut_short)) return path_;
        was_cut_short &= limit < longest_;
      }
      pop();
    }
    return {};
  }

 private:
  // A topological sort that, when stuck, takes the lock with the fewest edges still into it.
  [[nodiscard]] std::vector<std::uint32_t> edges_against_the_order() const {
    using Candidate = std::tuple<std::int64_t, std::size_t, std::uint32_t>;
    std::vector<std::int64_t> unmet(from_.size());
    std::vector<std::uint32_t> ranks(from_.size(), kFar);
    std::priority_queue<Candidate> candidates;
    const auto offer = [&](std::uint32_t lock) { candidates.emplace(-unmet[lock], from_[lock].size(), lock); };
    for (std::uint32_t lock = 0; lock < from_.size(); ++lock) {
      unmet[lock] = std::ssize(into_[lock]);
      offer(lock);
    }
    std::vector<std::uint32_t> against;
    for (std::uint32_t rank = 0; rank < from_.size();) {
      const std::uint32_t lock = std::get<2>(candidates.top());
      candidates.pop();
      if (ranks[lock] != kFar) continue;
      ranks[lock] = rank++;
      for (const std::uint32_t edge : from_[lock]) {
        const std::uint32_t next = edges_[edge].wanted;
        if (ranks[next] != kFar) against.push_back(edge);
        if (ranks[next] != kFar) continue;
        --unmet[next];
        // Requeue a lock with many incoming edges only now and then, or a dense group would queue every edge.
        if (unmet[next] < 8 || unmet[next] % 64 == 0) offer(next);
      }
    }
    std::ranges::stable_sort(against, std::greater{},
                             [&](std::uint32_t edge) { return ranks[edges_[edge].held] - ranks[edges_[edge].wanted]; });
    return against;
  }

  /// Each lock's distance to the held lock of the path's first edge, along edges that fit with that first edge.
  void measure_distances() {
    for (const std::uint32_t lock : reached_) distances_[lock] = kFar;
    reached_ = {path_.front().held};
    distances_[reached_.front()] = 0;
    for (std::size_t head = 0; head < reached_.size() && distances_[reached_[head]] + 1 < longest_; ++head) {
      for (const std::uint32_t number : into_[reached_[head]]) {
        const Edge& edge = edges_[number];
        if (--steps_left_ < 0) return;
        if (distances_[edge.held] != kFar || !fits(edge)) continue;
        distances_[edge.held] = distances_[edge.wanted] + 1;
        reached_.push_back(edge.held);
      }
    }
  }

  /// Extends the path to a cycle of at most `limit` edges, or leaves it as it was.
  bool close_within(std::uint32_t limit, bool& was_cut_short) {
    for (std::vector<std::size_t> tried{0}; !tried.empty();) {
      const std::span<const std::uint32_t> choices = from_[path_.back().wanted];
      if (tried.back() == choices.size() || --steps_left_ < 0) {
        tried.pop_back();
        if (!tried.empty()) pop();
        continue;
      }
      const Edge& edge = edges_[choices[tried.back()++]];
      const std::uint32_t distance = distances_[edge.wanted];
      if (distance == kFar || (distance != 0 && on_path_[edge.wanted]) || !keeps_out(edge, path_.back())) continue;
      if ((distance == 0 && !keeps_out(path_.front(), edge)) || !fits(edge)) continue;
      if (path_.size() + 1 + distance > limit) {
        was_cut_short = true;
        continue;
      }
      push(edge);
      if (distance == 0) return true;
      tried.push_back(0);
    }
    return false;
  }

  /// A shared hold does not make a reader wait.
  static bool keeps_out(const Edge& holder, const Edge& waiter) noexcept {
    return !holder.held_shared || !waiter.attempt->shared;
  }

  /// Whether the edge's attempt could be waiting at the same time as the attempts on the path: it is by another thread,
  /// none of its holds excludes one of theirs, and no thread creation or join orders it before or after them.
  bool fits(const Edge& edge) {
    if (busy_threads_.contains(edge.attempt->thread)) return false;
    bool conflicts = false;
    all_.for_each_hold(*edge.attempt, [&](const Nesting& hold) {
      --steps_left_;
      const auto held = held_.find(hold.lock);
      conflicts |= held != held_.end() && (held->second.exclusively != 0 || (held->second.shared != 0 && !hold.shared));
    });
    return !conflicts && std::ranges::none_of(path_, [&](const Edge& other) {
      return all_.thread_order.are_apart(other.attempt->era, edge.attempt->era, steps_left_);
    });
  }

  void push(const Edge& edge) { count(path_.emplace_back(edge), +1); }
  void pop() {
    count(path_.back(), -1);
    path_.pop_back();
  }

  void count(const Edge& edge, int change) {
    on_path_[edge.wanted] = change > 0;
    if (!busy_threads_.insert(edge.attempt->thread).second) busy_threads_.erase(edge.attempt->thread);
    all_.for_each_hold(*edge.attempt, [&](const Nesting& hold) {
      --steps_left_;
      (hold.shared ? held_[hold.lock].shared : held_[hold.lock].exclusively) += change;
    });
  }

  struct HoldCounts {
    int exclusively = 0;
    int shared = 0;
  };

  const LockAttempts& all_;
  const std::vector<Edge> edges_;
  const Adjacency from_;
  const Adjacency into_;
  const std::uint32_t longest_;
  std::int64_t steps_left_;
  std::vector<std::uint32_t> distances_;
  std::vector<std::uint32_t> reached_;
  std::vector<Edge> path_;
  std::vector<bool> on_path_;
  std::unordered_set<ThreadId> busy_threads_;
  std::unordered_map<LockId, HoldCounts> held_;
};

}  // namespace

Witness find_witness(const LockAttempts& all, std::span<const std::uint32_t> attempts,
                     std::span<const std::uint32_t> locks, std::uint64_t steps) {
  std::vector<Edge> edges;
  std::unordered_set<ThreadId> threads;
  std::unordered_map<LockId, std::size_t> guarded;
  std::size_t inner_attempts = 0;
  std::uint64_t holds_seen = 0;
  const auto place_of = [&](LockId lock) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(locks, raw(lock)) - locks.begin());
  };
  for (std::size_t next = 0; next < attempts.size() && holds_seen <= steps; ++next) {
    const Attempt& attempt = all.attempts[attempts[next]];
    const std::size_t edges_before = edges.size();
    const std::uint32_t wanted = place_of(attempt.wanted);
    all.for_each_hold(attempt, [&](const Nesting& hold) {
      ++holds_seen;
      const std::uint32_t held = place_of(hold.lock);
      if (held != wanted && held < locks.size() && locks[held] == raw(hold.lock))
        edges.push_back({held, wanted, &attempt, hold.shared});
    });
    if (edges.size() == edges_before) continue;
    ++inner_attempts;
    threads.insert(attempt.thread);
    all.for_each_hold(attempt, [&](const Nesting& hold) { guarded[hold.lock] += hold.shared ? 0 : 1; });
  }
  Witness witness{.is_complete = holds_seen <= steps};
  // A gate is a lock that every attempt holds exclusively, so that only one of them can be under way at a time.
  const bool has_gate = std::ranges::any_of(guarded, [&](const auto& lock) { return lock.second == inner_attempts; });
  if (threads.size() < 2 || has_gate) return witness;

  Search search(all, std::move(edges), locks.size(), threads.size(), steps);
  for (const Edge& edge : search.run()) {
    witness.cycle.push_back({edge.attempt->thread, LockId{locks[edge.held]}, edge.attempt->wanted, edge.attempt->wait});
  }
  witness.is_complete &= !search.has_given_up();
  return witness;
}

}  // namespace ringside::analysis
