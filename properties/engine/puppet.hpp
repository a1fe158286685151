#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace ringside {

/// A real thread that does one thing at a time for a test, which waits for it.
class Puppet {
 public:
  Puppet() = default;
  Puppet(const Puppet&) = delete;
  Puppet& operator=(const Puppet&) = delete;
  ~Puppet() { run({}); }

  void run(std::function<void()> action) {
    std::unique_lock lock(mutex_);
    action_ = std::move(action);
    has_turn_ = true;
    turn_changed_.notify_one();
    turn_changed_.wait(lock, [&] { return !has_turn_; });
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    do {
      turn_changed_.wait(lock, [&] { return has_turn_; });
      if (action_) action_();
      has_turn_ = false;
      turn_changed_.notify_one();
    } while (action_);
  }

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::function<void()> action_;
  bool has_turn_ = false;
  std::jthread thread_{&Puppet::serve, this};
};

}  // namespace ringside
