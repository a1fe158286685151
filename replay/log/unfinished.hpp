#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "log/openings.hpp"

namespace ringside::log {

/// What one thread has begun and not ended, by its own events: waits, holds, scopes, fibers and sleeps.
///
/// It decides which events the engine is given at a gap or at the start of a window, so it cannot ask the engine.
class Unfinished {
 public:
  /// False when the event ends or marks something that the thread was not seen to begin.
  bool observe(const Event& event);

  /// The events that began them, oldest first, with the sites that marks gave them.
  [[nodiscard]] std::vector<Event> openings() const { return openings_.all(); }
  /// Events, in no order, that bring a log which starts here to the same state: the openings, and what a search for
  /// deadlocks needs beside them. None for a thread that has exited and holds no lock.
  [[nodiscard]] std::vector<Event> carried() const;
  /// It has exited, and has nothing to carry.
  [[nodiscard]] bool is_over() const;

 private:
  bool mark(const Event& event);
  void obtain(EventKind wait, Event event);
  bool release(const Event& event);

  Openings openings_;
  std::optional<Event> origin_;                       ///< Its start, or its last gap.
  std::optional<Event> exit_;                         ///< If that is its last act.
  std::optional<std::pair<Event, Event>> last_hold_;  ///< The obtain and the release.
  std::optional<std::pair<Event, Event>> sleepers_hold_;
};

}  // namespace ringside::log
