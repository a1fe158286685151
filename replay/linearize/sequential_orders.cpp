#include "linearize/sequential_orders.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace ringside::linearize {
namespace {

class OrderWalk {
 public:
  OrderWalk(const Scenario& scenario, const std::function<bool(const Scenario&)>& visit)
      : after_(scenario.calls_of(kAfter)), visit_(visit) {
    append(scenario.calls_of(kBefore));
    for (Part thread = 1; thread <= scenario.thread_count(); ++thread) threads_.push_back(scenario.calls_of(thread));
  }

  bool go_on() {
    const std::size_t length = order_.calls.size();
    if (std::ranges::all_of(threads_, &std::span<const Call>::empty)) {
      append(after_);
      const bool goes_on = visit_(order_);
      order_.calls.resize(length);
      return goes_on;
    }
    for (std::span<const Call>& thread : threads_) {
      if (thread.empty()) continue;
      const std::span<const Call> calls = std::exchange(thread, thread.subspan(1));
      if (calls.front().operation->is_failure && !go_on()) return false;
      append(calls.first(1));
      if (!go_on()) return false;
      order_.calls.pop_back();
      thread = calls;
    }
    return true;
  }

 private:
  void append(std::span<const Call> calls) {
    for (const Call& call : calls) order_.calls.emplace_back(call).part = kBefore;
  }

  Scenario order_;
  std::vector<std::span<const Call>> threads_;  ///< What each has left.
  std::span<const Call> after_;
  const std::function<bool(const Scenario&)>& visit_;
};

}  // namespace

bool for_each_order(const Scenario& scenario, const std::function<bool(const Scenario&)>& visit) {
  return OrderWalk(scenario, visit).go_on();
}

}  // namespace ringside::linearize
