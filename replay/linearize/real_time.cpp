#include "linearize/real_time.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace ringside::linearize {
namespace {

constexpr std::size_t kMostOpenCalls = 32;

// An extension that refutes the history must rule out the order that is known. So only the pairs that this order has
// the other way round are tried, and then the same again for the order that is found next.
class ExtensionSearch {
 public:
  ExtensionSearch(History& history, Specification& specification, CallId begin, CallId end,
                  const std::function<bool(CallId, CallId)>& could_precede)
      : history_(history), specification_(specification), begin_(begin), end_(end), could_precede_(could_precede) {}

  bool refutes(const std::vector<CallId>& witness, int more_orders) {
    for (auto later = witness.begin(); later != witness.end(); ++later) {
      for (auto earlier = later + 1; is_open(*later) && earlier != witness.end(); ++earlier) {
        if (is_open(*earlier) && is_allowed(*earlier, *later) && refutes_with(*earlier, *later, more_orders - 1))
          return true;
      }
    }
    return false;
  }

  CallOrders orders;

 private:
  [[nodiscard]] bool is_open(CallId call) const { return call >= begin_ && call < end_ && !history_.failed[call]; }

  bool is_allowed(CallId earlier, CallId later) {
    if (earlier == later || history_.predecessors[earlier][later]) return false;
    std::optional<bool>& answer = answers_[earlier - begin_][later - begin_];
    if (!answer) answer = could_precede_(earlier, later);
    return *answer;
  }

  /// Adds the order and its transitive consequences. Returns false if the execution does not allow one of them.
  bool add_order(CallId earlier, CallId later) {
    const CallSet before = CallSet(history_.predecessors[earlier]).set(earlier);
    for (CallId after = begin_; after != end_; ++after) {
      CallSet& predecessors = history_.predecessors[after];
      if (after != later && !predecessors[later]) continue;
      for (CallId call = begin_; call != end_; ++call) {
        if (before[call] && !predecessors[call] && !is_allowed(call, after)) return false;
      }
      predecessors |= before;
    }
    return true;
  }

  bool refutes_with(CallId earlier, CallId later, int more_orders) {
    if (attempts_left_ == 0) return false;
    --attempts_left_;
    const std::vector<CallSet> saved(history_.predecessors.begin() + begin_, history_.predecessors.begin() + end_);
    orders.emplace_back(earlier, later);
    std::vector<CallId> witness;
    const bool is_refuted = add_order(earlier, later) && (refute(history_, specification_, &witness) ||
                                                          (more_orders != 0 && refutes(witness, more_orders)));
    if (!is_refuted) orders.pop_back();
    std::ranges::copy(saved, history_.predecessors.begin() + begin_);
    return is_refuted;
  }

  History& history_;
  Specification& specification_;
  CallId begin_;
  CallId end_;
  const std::function<bool(CallId, CallId)>& could_precede_;
  std::array<std::array<std::optional<bool>, kMostOpenCalls>, kMostOpenCalls> answers_{};
  int attempts_left_ = 16;
};

}  // namespace

bool could_follow(const explorer::Graph& graph, explorer::EventId last, explorer::ThreadNumber thread, int first) {
  if (graph.porf_after(last).has(thread, first)) return false;
  const explorer::View& seen = graph.view_after(last);
  return std::ranges::none_of(graph.events(), [&](const explorer::Event& event) {
    if (!explorer::is_access(event.kind) || !event.happens_before.has(thread, first)) return false;
    const int oldest = graph.oldest_visible(event.location, seen);
    return event.is_write() ? event.rank <= oldest : graph.rank_of(event.step.link) < oldest;
  });
}

CallOrders find_refuting_orders(History& history, Specification& specification, const std::vector<CallId>& witness,
                                CallId begin, CallId end, const std::function<bool(CallId, CallId)>& could_precede) {
  constexpr int kMostOrders = 3;
  ExtensionSearch search(history, specification, begin, end, could_precede);
  search.refutes(witness, kMostOrders);
  return std::move(search.orders);
}

}  // namespace ringside::linearize
