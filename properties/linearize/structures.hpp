// Small structures and models, right and wrong, that several tests check.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include <ringside/linearizable.hpp>

namespace ringside::scenarios {

using Items = std::deque<int>;

inline void append(Items& items, int value) { items.push_back(value); }

inline std::optional<int> take_first(Items& items) {
  if (items.empty()) return std::nullopt;
  const int first = items.front();
  items.pop_front();
  return first;
}

struct LockedQueue {
  void push(int value) {
    const std::scoped_lock lock(mutex);
    items.push_back(value);
  }

  std::optional<int> pop() {
    std::unique_lock lock(mutex);
    if (items.empty()) return std::nullopt;
    const int first = items.front();
    if (lets_go_in_pop) {
      lock.unlock();
      lock.lock();
    }
    take_first(items);
    return first;
  }

  bool lets_go_in_pop = false;
  std::mutex mutex{};
  Items items{};
};

inline Linearizability<LockedQueue, Items> laws_of_a_queue(bool lets_go_in_pop) {
  Linearizability<LockedQueue, Items> laws([=] { return LockedQueue{lets_go_in_pop}; });
  laws.operation("push", &LockedQueue::push, append);
  laws.operation("pop", &LockedQueue::pop, take_first);
  return laws;
}

}  // namespace ringside::scenarios
