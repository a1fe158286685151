// Bodies of the size that people want to check. The benchmarks time them.
#include <condition_variable>
#include <mutex>

#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

void six_take_a_ticket_lock() {
  std::atomic<int> next{0};
  std::atomic<int> serving{0};
  int entered = 0;
  const auto enter = [&] {
    const int ticket = next.fetch_add(1, kRelaxed);
    while (serving.load(kAcquire) != ticket) {
    }
    ++entered;
    serving.store(ticket + 1, kRelease);
  };
  in_parallel(enter, enter, enter, enter, enter, enter);
  require(entered == 6, "each got in once");
}

void two_workers_run_two_tasks() {
  std::mutex mutex;
  std::condition_variable changed;
  int waiting = 0;
  bool is_stopping = false;
  std::array<int, 2> runs{};
  const auto work = [&] {
    for (std::unique_lock lock(mutex);; lock.lock()) {
      changed.wait(lock, [&] { return is_stopping || waiting != 0; });
      if (waiting == 0) return;
      const int task = --waiting;
      ++runs[task];
      lock.unlock();
    }
  };
  const auto submit_and_stop = [&] {
    for (int task = 0; task < 2; ++task) {
      static_cast<void>(std::scoped_lock{mutex}), ++waiting;
      changed.notify_one();
    }
    static_cast<void>(std::scoped_lock{mutex}), is_stopping = true;
    changed.notify_all();
  };
  in_parallel(work, work, submit_and_stop);
  require(runs[0] + runs[1] == 2, "each task ran once");
}

/// Treiber's stack for two threads, each with one hazard pointer.
class HazardStack {
 public:
  HazardStack() = default;
  HazardStack(const HazardStack&) = delete;
  HazardStack& operator=(const HazardStack&) = delete;
  ~HazardStack() {
    for (const Node* const node : retired_) delete node;
  }

  void push(int value) {
    Node* const node = new Node{value, top_.load(kRelaxed)};
    while (!top_.compare_exchange_weak(node->next, node, kRelease, kRelaxed)) {
    }
  }

  /// The stack must not be empty.
  int pop(int self) {
    Node* node = nullptr;
    do {
      node = top_.load(kRelaxed);
      hazards_[self].store(node);
    } while (top_.load() != node || !top_.compare_exchange_strong(node, node->next));
    hazards_[self].store(nullptr, kRelease);
    const int value = node->value;
    if (hazards_[1 - self].load() == node) {
      retired_[self] = node;
    } else {
      delete node;
    }
    return value;
  }

 private:
  struct Node {
    int value;
    Node* next;
  };

  std::atomic<Node*> top_{nullptr};
  std::array<std::atomic<Node*>, 2> hazards_{};
  std::array<Node*, 2> retired_{};
};

void two_push_and_pop() {
  HazardStack stack;
  std::array<int, 2> popped{};
  const auto work = [&](int self) {
    stack.push(1 + self);
    popped[self] = stack.pop(self);
  };
  in_parallel([&] { work(0); }, [&] { work(1); });
  require(popped[0] + popped[1] == 3, "each value comes out once");
}

}  // namespace

void add_scale_checks(Checks& checks) {
  checks.push_back({"ticket-lock-6", "Six threads take a ticket lock", six_take_a_ticket_lock});
  checks.push_back({"thread-pool", "Two workers run two tasks, and stop", two_workers_run_two_tasks});
  checks.push_back({"hazard-stack", "Two threads push and pop a stack with hazard pointers", two_push_and_pop});
}

}  // namespace ringside::scenarios
