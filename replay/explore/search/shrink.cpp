#include "explore/search/shrink.hpp"

#include <tuple>

#include "explore/search/revisits.hpp"
#include "explore/search/search.hpp"

namespace ringside::explorer {
namespace {

/// The events of each thread that the failure rests on.
using Threads = std::array<std::vector<EventId>, kMaxThreads>;

Threads needed_events(const Graph& graph, const Failure& failure) {
  View needed{};
  for (const Event& event : graph.events()) {
    const bool starts_a_party = event.kind == EventKind::spawn &&
                                std::ranges::count(failure.parties, event.step.link, &Failure::Party::thread) != 0;
    if (starts_a_party || event.is_in(failure.rests_on)) needed.join(event.porf);
  }
  Threads threads;
  for (EventId id = 0; id < graph.size(); ++id) {
    if (graph[id].is_in(needed)) threads[graph[id].thread()].push_back(id);
  }
  return threads;
}

/// Orders the events so that each can run, and, where the graph allows, so that every read gets the newest value.
class Sequencer {
 public:
  Sequencer(const Graph& graph, Threads threads) : graph_(graph), threads_(std::move(threads)) {}

  std::vector<EventId> sequence() {
    std::vector<EventId> order;
    for (ThreadNumber thread = 0; const std::optional<ThreadNumber> next = choose(thread);) {
      thread = *next;
      order.push_back(threads_[thread][placed_.counts[thread]++]);
    }
    return order;
  }

 private:
  [[nodiscard]] const Event* next_of(ThreadNumber thread) const {
    if (placed_.counts[thread] == std::ssize(threads_[thread])) return nullptr;
    const Event& event = graph_[threads_[thread][placed_.counts[thread]]];
    for (int other = 0; other < kMaxThreads; ++other) {
      if (other != thread && event.porf.counts[other] > placed_.counts[other]) return nullptr;
    }
    return &event;
  }

  [[nodiscard]] bool is_to_come(const Event& event) const {
    return !event.is_in(placed_) && event.index < std::ssize(threads_[event.thread()]);
  }

  /// Whether the event is a write, or begins one, and another thread has yet to write or read an older value there.
  [[nodiscard]] bool is_early(const Event& event) const {
    const std::vector<EventId>& own = threads_[event.thread()];
    const bool begins_update =
        event.index + 1 < std::ssize(own) && graph_[own[event.index + 1]].kind == EventKind::update_write;
    const Event& write = begins_update ? graph_[own[event.index + 1]] : event;
    if (!write.is_write()) return false;
    const Location& location = graph_.location(write.location);
    const auto is_overtaken = [&](EventId id) {
      const Event& other = graph_[id];
      return other.thread() != write.thread() && is_to_come(other) &&
             graph_.rank_of(other.is_write() ? id : other.step.link) < write.rank;
    };
    return std::ranges::any_of(location.writes, is_overtaken) || std::ranges::any_of(location.reads, is_overtaken);
  }

  [[nodiscard]] std::optional<ThreadNumber> choose(ThreadNumber running) const {
    std::optional<ThreadNumber> forced;
    for (int offset = 0; offset < kMaxThreads; ++offset) {
      const ThreadNumber thread = static_cast<ThreadNumber>((running + offset) % kMaxThreads);
      const Event* const event = next_of(thread);
      if (event == nullptr) continue;
      if (event->kind == EventKind::update_write || !is_early(*event)) return thread;
      if (!forced) forced = thread;
    }
    return forced;
  }

  const Graph& graph_;
  Threads threads_;
  View placed_{};
};

struct Candidate {
  Plan plan;
  Verdict verdict{};
  std::string message;
  /// The steps that are stale reads, writes ordered before the newest, or variants such as a spurious failure.
  std::vector<std::size_t> deviations;

  [[nodiscard]] auto cost() const { return std::tuple(deviations.size(), plan.size()); }
};

std::optional<Candidate> tidied(Execution& execution) {
  const Failure failure = *execution.failure();
  std::vector<EventId> new_ids;
  const Graph& graph = execution.graph();
  const Plan plan = plan_of(graph, Sequencer(graph, needed_events(graph, failure)).sequence(), new_ids);

  Candidate candidate{.verdict = failure.verdict, .message = failure.message};
  execution.begin();
  for (std::size_t place = 0; place < plan.size() && execution.is_running(); ++place) {
    Thread* const thread = execution.threads().find(plan[place].thread);
    const bool can_step = thread != nullptr && execution.threads().can_step(*thread);
    if (can_step && (execution.newest_step(*thread).link != plan[place].link || plan[place].variant != 0))
      candidate.deviations.push_back(place);
    execution.follow({&plan[place], 1});
  }
  if (execution.is_running() && next_thread(execution) != nullptr) execution.outcome().abandon();
  if (execution.end() != Ending::failed || execution.failure()->verdict != failure.verdict) return std::nullopt;
  candidate.plan = graph.plan();
  return candidate;
}

/// Follows the plan up to `cut`, and from there gives every thread the newest values, in the plan's order while it can.
bool fails_without_deviation(Execution& execution, const Candidate& best, std::size_t cut) {
  const Ending ending = run_plan(execution, std::span(best.plan).first(cut), 0, [&] {
    while (execution.is_running()) {
      const std::size_t place = execution.graph().size();
      Thread* thread = next_thread(execution);
      if (thread == nullptr) return;
      Thread* const planned = place < best.plan.size() ? execution.threads().find(best.plan[place].thread) : nullptr;
      if (thread->status != Thread::Status::mid_update && planned != nullptr && execution.threads().can_step(*planned))
        thread = planned;
      const Step step = execution.newest_step(*thread);
      if (!execution.is_running() || !execution.rules().is_coherent(*thread, step) ||
          !execution.rules().keeps_seq_cst(*thread, step))
        return execution.outcome().abandon();
      execution.apply(step);
      execution.probe_if_repeating(*thread);
    }
  });
  return ending == Ending::failed && execution.failure()->verdict == best.verdict &&
         execution.failure()->message == best.message;
}

}  // namespace

Plan shrink_failure(Execution& execution) {
  constexpr int kMostAttempts = 200;
  Plan found = execution.graph().plan();
  if (execution.failure()->verdict == Verdict::error) return found;
  std::optional<Candidate> best = tidied(execution);
  if (!best) return found;
  std::size_t tried = 0;
  for (int attempt = 0; attempt < kMostAttempts && tried < best->deviations.size(); ++attempt) {
    std::optional<Candidate> simpler =
        fails_without_deviation(execution, *best, best->deviations[tried]) ? tidied(execution) : std::nullopt;
    if (simpler && simpler->cost() < best->cost()) {
      best = std::move(simpler);
    } else {
      ++tried;
    }
  }
  return std::move(best->plan);
}

}  // namespace ringside::explorer
