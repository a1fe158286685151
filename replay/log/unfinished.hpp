#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "log/openings.hpp"

namespace ringside::log {

/// What one thread has begun and not ended, by its own events: waits, holds, scopes, fibers and sleeps.
///
/// It decides which events the engine gets at a gap or at the start of a window, so it cannot ask the engine.
class Unfinished {
 public:
  /// False when the event ends or marks something that the thread was not seen to begin.
  bool observe(const Event& event);

  /// The events that began whatever is unfinished, oldest first, with any sites that marks added.
  [[nodiscard]] std::vector<Event> openings() const { return openings_.all(); }
  /// The events that a log starting here needs in order to reach the same state, in no particular order: the openings,
  /// plus the context that deadlock detection uses. Empty for a thread that has exited and holds no lock.
  [[nodiscard]] std::vector<Event> carried() const;
  /// Whether the thread has exited and holds no lock.
  [[nodiscard]] bool is_over() const;

 private:
  bool mark(const Event& event);
  void obtain(EventKind wait, Event event);
  bool release(const Event& event);

  Openings openings_;
  std::optional<Event> origin_;                       ///< The thread's start, or its last gap.
  std::optional<Event> exit_;                         ///< Set if the exit is the thread's last event.
  std::optional<std::pair<Event, Event>> last_hold_;  ///< The obtain and the release.
  std::optional<std::pair<Event, Event>> sleepers_hold_;
};

}  // namespace ringside::log
