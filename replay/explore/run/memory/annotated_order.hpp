// The order that a program claims with AnnotateHappensBefore and its like. It excuses races, and changes nothing about
// which values an atomic may return.
#pragma once

#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

class AnnotatedOrder {
 public:
  explicit AnnotatedOrder(const Graph& graph) : graph_(graph) {}

  void clear() {
    releases_.clear();
    acquires_.clear();
  }

  void release(ThreadNumber thread, Address name) {
    View view = view_of(thread);
    ++view.counts[thread];
    releases_.push_back({name, thread, graph_.count_of(thread), view});
  }
  /// Takes each release that the thread has heard of, through any atomic. The others need not have come first. Returns
  /// whether that orders anything new.
  bool acquire(ThreadNumber thread, Address name) {
    const View before = view_of(thread);
    View view = before;
    for (const Mark& release : releases_) {
      if (release.name == name && graph_.porf_after(graph_.last_of(thread)).has(release.thread, release.index))
        view.join(release.view);
    }
    view.counts[thread] = before.counts[thread];
    if (view.counts == before.counts) return false;
    acquires_.push_back({name, thread, graph_.count_of(thread), view});
    return true;
  }

  /// What comes before the thread's next access, by the memory model or by annotation. Good until the next call.
  [[nodiscard]] const View& view_of(ThreadNumber thread) {
    const View& real = graph_.view_after(graph_.last_of(thread));
    return acquires_.empty() ? real : widened(thread, real);
  }

 private:
  [[gnu::noinline]] const View& widened(ThreadNumber thread, const View& real) {
    widened_ = real;
    for (const Mark& acquire : acquires_) {
      if (acquire.thread == thread || real.has(acquire.thread, acquire.index)) widened_.join(acquire.view);
    }
    return widened_;
  }

  struct Mark {
    Address name;
    ThreadNumber thread;
    int index;  ///< Of the thread's next event.
    View view;
  };

  const Graph& graph_;
  std::vector<Mark> releases_;
  std::vector<Mark> acquires_;
  View widened_{};
};

}  // namespace ringside::explorer
