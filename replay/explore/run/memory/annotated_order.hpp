// The order that a program claims with AnnotateHappensBefore and its like. It suppresses race reports, and changes
// nothing about which values an atomic may return.
#pragma once

#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

class AnnotatedOrder {
 public:
  struct Annotation {
    Address name;
    ThreadNumber thread;
    int index;  ///< Of the thread's next event.
    View view;
  };
  struct Log {
    std::vector<Annotation> releases;
    std::vector<Annotation> acquires;
  };

  explicit AnnotatedOrder(const Graph& graph) : graph_(graph) {}

  void clear() {
    log_.releases.clear();
    log_.acquires.clear();
  }
  [[nodiscard]] Log& log() { return log_; }

  void release(ThreadNumber thread, Address name) {
    View view = view_of(thread);
    ++view.counts[thread];
    log_.releases.push_back({name, thread, graph_.count_of(thread), view});
  }
  /// Synchronises with each annotated release of `name` that leads to this thread by program order and reads-from,
  /// under any memory order. Any other release could as well have come later. Returns whether that orders anything new.
  bool acquire(ThreadNumber thread, Address name) {
    const View before = view_of(thread);
    View view = before;
    for (const Annotation& release : log_.releases) {
      if (release.name == name && graph_.porf_after(graph_.last_of(thread)).has(release.thread, release.index))
        view.join(release.view);
    }
    view.counts[thread] = before.counts[thread];
    if (view.counts == before.counts) return false;
    log_.acquires.push_back({name, thread, graph_.count_of(thread), view});
    return true;
  }

  /// What comes before the thread's next access, by the memory model or by annotation. Good until the next call.
  [[nodiscard]] const View& view_of(ThreadNumber thread) {
    const View& real = graph_.view_after(graph_.last_of(thread));
    return log_.acquires.empty() ? real : widened(thread, real);
  }

 private:
  [[gnu::noinline]] const View& widened(ThreadNumber thread, const View& real) {
    widened_ = real;
    for (const Annotation& acquire : log_.acquires) {
      if (acquire.thread == thread || real.has(acquire.thread, acquire.index)) widened_.join(acquire.view);
    }
    return widened_;
  }

  const Graph& graph_;
  Log log_;
  View widened_{};
};

}  // namespace ringside::explorer
