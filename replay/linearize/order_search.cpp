#include "linearize/order_search.hpp"

#include <bit>
#include <utility>

namespace ringside::linearize {
namespace {

class OrderSearch {
 public:
  using State = Specification::State;

  OrderSearch(const History& history, Specification& specification)
      : history_(history), specification_(specification) {}

  bool can_finish(CallSet placed, State state) {
    if (std::cmp_equal(std::popcount(placed), history_.returned.size())) return leaves_waiters_blocked(placed, state);
    for (const CallId call : history_.returned) {
      if ((placed & set_of(call)) != 0 || (history_.predecessors[call] & ~placed) != 0) continue;
      if (const std::optional<State> next = specification_.step(state, call)) {
        order_[length_++] = call;
        if (can_finish(placed | set_of(call), *next)) return true;
        --length_;
      } else if ((history_.failed & set_of(call)) == 0) {
        note_dead_end(placed, state, call);
      }
      if ((history_.failed & set_of(call)) != 0 && can_finish(placed | set_of(call), state)) return true;
    }
    return false;
  }

  [[nodiscard]] DeadEnd dead_end() && { return std::move(dead_end_); }

 private:
  bool leaves_waiters_blocked(CallSet placed, State state) {
    for (CallSet rest = history_.waiting; rest != 0; rest &= rest - 1) {
      const CallId call = static_cast<CallId>(std::countr_zero(rest));
      if (specification_.blocks(state, call)) continue;
      note_dead_end(placed, state, call);
      return false;
    }
    return true;
  }

  void note_dead_end(CallSet placed, State state, CallId misfit) {
    if (std::popcount(placed) <= furthest_) return;
    furthest_ = std::popcount(placed);
    dead_end_ = {{order_.begin(), order_.begin() + length_}, state, misfit};
  }

  const History& history_;
  Specification& specification_;
  std::array<CallId, kMostCalls> order_{};
  std::size_t length_ = 0;
  int furthest_ = -1;
  DeadEnd dead_end_;
};

}  // namespace

std::optional<DeadEnd> refute(const History& history, Specification& specification) {
  OrderSearch search(history, specification);
  if (search.can_finish(0, 0)) return std::nullopt;
  return std::move(search).dead_end();
}

}  // namespace ringside::linearize
