#include "explore/search/jobs.hpp"

#include <poll.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <list>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "explore/interface/child.hpp"

namespace ringside::explorer {
namespace {

using Stop = Progress::Stop;

struct Message {
  enum class Kind : std::uint8_t {
    // To a job.
    task,
    share,
    // From one.
    subtask,
    finding,
    count,
    done,
  };

  Kind kind{};
  Progress progress{};  ///< The progress of the job's task so far.
  Plan plan{};
};

using Kind = Message::Kind;

struct Header {
  Kind kind;
  Progress progress;
  std::size_t steps;
};

void send_message(int socket, const Message& message) {
  const Header header{message.kind, message.progress, message.plan.size()};
  // A job that has gone is noticed when it is next read.
  if (send_bytes(socket, std::as_bytes(std::span(&header, 1))))
    send_bytes(socket, std::as_bytes(std::span(message.plan)));
}

std::optional<Message> receive_message(int socket) {
  Header header{};
  if (!receive_bytes(socket, std::as_writable_bytes(std::span(&header, 1)))) return std::nullopt;
  Message message{header.kind, header.progress, Plan(header.steps)};
  return receive_bytes(socket, std::as_writable_bytes(std::span(message.plan))) ? std::optional(std::move(message))
                                                                                : std::nullopt;
}

/// Everything besides the counts that a run can add to the search's result. When it changes, the parent must repeat
/// that run.
auto findings_of(Execution& execution) {
  return std::tuple(execution.runtime().warnings().all().size(), execution.loops().cut_a_long_loop(),
                    execution.loops().cut_a_counting_spin(), execution.memory().outside().first_shared(),
                    execution.memory().hidden_accesses().gathered());
}

/// The child's side.
class Job {
 public:
  Job(Execution& execution, Walk& walk, const Bounds& bounds, int socket)
      : execution_(execution), walk_(walk), bounds_{.deadline = bounds.deadline}, socket_(socket) {}

  void serve() {
    while (const std::optional<Message> message = receive_message(socket_)) {
      if (message->kind == Kind::task) run_task(message->plan);
    }
  }

 private:
  void run_task(const Plan& plan) {
    constexpr std::uint64_t kRunsBetweenLooks = 64;
    constexpr std::uint64_t kRunsBetweenCounts = 4096;
    progress_ = {};
    is_asked_to_share_ = false;
    walk_.branches().clear();
    note(walk_.run(plan));
    for (std::uint64_t runs = 1;
         progress_.stop == Stop::exhausted && !walk_.branches().empty() && progress_.check_bounds(bounds_); ++runs) {
      note(walk_.run_next());
      if (runs % kRunsBetweenLooks == 0) share_if_asked();
      if (runs % kRunsBetweenCounts == 0) send_message(socket_, {Kind::count, progress_});
    }
    std::fflush(nullptr);
    send_message(socket_, {Kind::done, progress_, walk_.last_plan()});
  }

  void note(Ending ending) {
    if (walk_.was_begun() && !progress_.count(ending)) return;
    if (execution_.is_outdated()) progress_.stop = Stop::outdated;
    if (std::exchange(findings_, findings_of(execution_)) != findings_)
      send_message(socket_, {Kind::finding, progress_, walk_.last_plan()});
  }

  void share_if_asked() {
    std::deque<Branch>& branches = walk_.branches();
    for (pollfd parent{socket_, POLLIN, 0}; !branches.empty() && poll(&parent, 1, 0) > 0;) {
      is_asked_to_share_ = true;
      if (!receive_message(socket_)) branches.clear();
    }
    if (!is_asked_to_share_ || branches.size() < 2 || progress_.stop != Stop::exhausted) return;
    is_asked_to_share_ = false;
    // Give away the oldest quarter. Those branches have the largest subtrees, but many turn out to be empty.
    for (std::size_t subtasks = (branches.size() + 3) / 4; subtasks != 0; --subtasks, branches.pop_front()) {
      Message subtask{Kind::subtask, progress_};
      branches.front().copy_to(subtask.plan);
      send_message(socket_, subtask);
    }
  }

  Execution& execution_;
  Walk& walk_;
  Bounds bounds_;
  int socket_;
  Progress progress_;
  bool is_asked_to_share_ = false;
  decltype(findings_of(execution_)) findings_ = findings_of(execution_);
};

/// The parent's side.
class Dispatcher {
 public:
  Dispatcher(Execution& execution, Walk& walk, const Bounds& bounds, Progress& total)
      : execution_(execution), walk_(walk), bounds_(bounds), total_(total) {
    for (const Branch& branch : walk.branches()) branch.copy_to(tasks_.emplace_front().plan);
    for (std::uint32_t count = 0; count < bounds.jobs; ++count)
      workers_.emplace_back([&](int socket) { Job(execution, walk, bounds, socket).serve(); });
  }

  void run() {
    while (!tasks_.empty()) {
      if (tasks_.front().state == Task::State::done) {
        if (!take_result(tasks_.front())) return;
        tasks_.pop_front();
      } else {
        hand_out();
        listen();
      }
    }
  }

 private:
  struct Task {
    enum class State : std::uint8_t { waiting, running, done };

    Plan plan;  ///< Once the task is done, the plan of its last run.
    State state = State::waiting;
    Progress progress;
    std::vector<Plan> findings;
  };

  struct Worker {
    explicit Worker(const std::function<void(int)>& work) : child(work) {}

    Child child;
    std::optional<std::list<Task>::iterator> task;
    bool was_asked = false;
    bool is_retired = false;  ///< Its last task failed or learned something, so its state may differ from the parent's.
  };

  /// Returns whether the search goes on. Once time is up, each task ends after its first run.
  bool take_result(const Task& task) {
    total_.executions += task.progress.executions;
    total_.redundant += task.progress.redundant;
    if (task.progress.stop != Stop::exhausted) total_.stop = task.progress.stop;
    for (const Plan& plan : task.findings) {
      walk_.run(plan);
      // What two jobs have found may add up to something that neither has learned.
      if (execution_.is_outdated()) return total_.stop = Stop::outdated, false;
    }
    if (!ends_the_search(task)) return true;
    const bool fails = walk_.run(task.plan) == Ending::failed;
    if (total_.stop == Stop::failure ? !fails : !execution_.is_outdated())
      throw std::runtime_error("a job found a failure that did not happen again; search with one job to see it");
    return false;
  }

  static bool ends_the_search(const Task& task) {
    return task.progress.stop == Stop::failure || task.progress.stop == Stop::outdated;
  }

  void hand_out() {
    // Nothing after a task that has failed can count.
    const auto end = std::ranges::find_if(tasks_, ends_the_search);
    auto next = tasks_.begin();
    bool has_idle = false;
    for (Worker& worker : workers_) {
      if (worker.task || worker.is_retired) continue;
      next = std::ranges::find(next, end, Task::State::waiting, &Task::state);
      has_idle |= next == end;
      if (next == end) continue;
      next->state = Task::State::running;
      worker.task = next;
      worker.was_asked = false;
      send_message(worker.child.socket(), {Kind::task, {}, next->plan});
    }
    for (Worker& worker : workers_) {
      if (has_idle && worker.task && !std::exchange(worker.was_asked, true))
        send_message(worker.child.socket(), {Kind::share});
    }
  }

  void listen() {
    std::vector<pollfd> sockets;
    for (const Worker& worker : workers_) sockets.push_back({worker.child.socket(), POLLIN, 0});
    poll(sockets.data(), sockets.size(), -1);
    auto socket = sockets.begin();
    for (Worker& worker : workers_) {
      if (socket++->revents != 0) receive_from(worker);
    }
    if (!bounds_.on_progress) return;
    std::uint64_t executions = total_.executions;
    for (const Task& task : tasks_) executions += task.progress.executions;
    bounds_.on_progress(executions);
  }

  void receive_from(Worker& worker) {
    std::optional<Message> message = receive_message(worker.child.socket());
    if (!message) throw std::runtime_error("a job of the search has died");
    const std::list<Task>::iterator task = *worker.task;
    if (message->kind == Kind::subtask) {
      worker.was_asked = false;
      tasks_.insert(std::next(task), {std::move(message->plan)});
    } else if (message->kind == Kind::finding) {
      task->findings.push_back(std::move(message->plan));
    } else {
      task->progress = message->progress;
    }
    if (message->kind != Kind::done) return;
    task->plan = std::move(message->plan);
    task->state = Task::State::done;
    worker.task.reset();
    worker.is_retired = ends_the_search(*task);
  }

  Execution& execution_;
  Walk& walk_;
  const Bounds& bounds_;
  Progress& total_;
  std::list<Task> tasks_;
  std::list<Worker> workers_;
};

}  // namespace

void share_out(Execution& execution, Walk& walk, const Bounds& bounds, Progress& progress) {
  try {
    Dispatcher(execution, walk, bounds, progress).run();
  } catch (const std::runtime_error& problem) {
    execution.begin();
    execution.outcome().fail({Verdict::error, problem.what()});
    execution.end();
    progress.stop = Stop::failure;
  }
}

}  // namespace ringside::explorer
