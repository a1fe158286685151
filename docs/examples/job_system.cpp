// A job system whose workers fight over one queue.
#include <cmath>
#include <condition_variable>
#include <deque>
#include <optional>
#include <thread>
#include <vector>

#include <ringside/profiler.hpp>

namespace {

class JobQueue {
 public:
  void push(int job) {
    const std::lock_guard lock(mutex_);
    RINGSIDE_MARK(mutex_);
    jobs_.push_back(job);
    changed_.notify_one();
  }

  std::optional<int> pop(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return !jobs_.empty(); })) return std::nullopt;
    RINGSIDE_MARK(mutex_);
    const int job = jobs_.front();
    jobs_.pop_front();
    return job;
  }

 private:
  ringside::Lockable<std::mutex> mutex_{"queue"};
  std::condition_variable_any changed_;
  std::deque<int> jobs_;
};

void work(const std::stop_token& stop, JobQueue& queue) {
  RINGSIDE_THREAD_NAME("worker");
  volatile double sum = 0;
  while (const std::optional<int> job = queue.pop(stop)) {
    RINGSIDE_SCOPE("job");
    for (int step = 0; step < *job; ++step) sum = sum + std::sqrt(step);
  }
}

}  // namespace

int main() {
  const ringside::Capture capture("jobs.ringside");
  RINGSIDE_THREAD_NAME("main");
  JobQueue queue;
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) worker = std::jthread(work, std::ref(queue));
  for (int frame = 0; frame < 20; ++frame) {
    RINGSIDE_SCOPE("frame");
    for (int job = 0; job < 100; ++job) queue.push(10 * job);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}
