#include "linearize/order_search.hpp"

#include <span>
#include <utility>

namespace ringside::linearize {
namespace {

class OrderSearch {
 public:
  using State = Specification::State;

  OrderSearch(const History& history, Specification& specification)
      : history_(history), specification_(specification) {}

  /// Every call of `returned` before `first_open` has its place already.
  bool can_finish(State state, std::size_t placed, std::size_t first_open) {
    const std::span<const CallId> returned = history_.returned;
    if (placed == returned.size()) return leaves_waiters_blocked(placed, state);
    while (!open_[returned[first_open]]) ++first_open;
    for (const CallId call : returned.subspan(first_open)) {
      if (!open_[call] || (history_.predecessors[call] & open_).any()) continue;
      open_[call] = false;
      if (const std::optional<State> next = specification_.step(state, call)) {
        order_[length_++] = call;
        if (can_finish(*next, placed + 1, first_open)) return true;
        --length_;
      } else if (!history_.failed[call]) {
        note_dead_end(placed, state, call);
      }
      if (history_.failed[call] && can_finish(state, placed + 1, first_open)) return true;
      open_[call] = true;
    }
    return false;
  }

  [[nodiscard]] std::vector<CallId> order() const { return {order_.begin(), order_.begin() + length_}; }
  [[nodiscard]] DeadEnd dead_end() && { return std::move(dead_end_); }

 private:
  bool leaves_waiters_blocked(std::size_t placed, State state) {
    if (history_.waiting.none()) return true;
    for (CallId call = 0; call < kMostCalls; ++call) {
      if (!history_.waiting[call] || specification_.blocks(state, call)) continue;
      note_dead_end(placed, state, call);
      return false;
    }
    return true;
  }

  void note_dead_end(std::size_t placed, State state, CallId mismatch) {
    if (furthest_ && placed <= *furthest_) return;
    furthest_ = placed;
    dead_end_ = {order(), state, mismatch};
  }

  const History& history_;
  Specification& specification_;
  std::array<CallId, kMostCalls> order_{};
  std::size_t length_ = 0;
  CallSet open_ = ~CallSet();  ///< The calls that have no place yet.
  std::optional<std::size_t> furthest_;
  DeadEnd dead_end_;
};

}  // namespace

std::optional<DeadEnd> refute(const History& history, Specification& specification, std::vector<CallId>* witness) {
  OrderSearch search(history, specification);
  if (!search.can_finish(0, 0, 0)) return std::move(search).dead_end();
  if (witness != nullptr) *witness = search.order();
  return std::nullopt;
}

}  // namespace ringside::linearize
