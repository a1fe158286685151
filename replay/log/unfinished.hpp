#pragma once

#include <vector>

#include "log/event.hpp"

namespace ringside::log {

/// What one thread has begun and not ended, by its own events: waits, holds, scopes, fibers and sleeps.
///
/// It decides which events the engine is given at a gap or at the start of a window, so it cannot ask the engine.
class Unfinished {
 public:
  /// False when the event ends or marks something that the thread was not seen to begin.
  bool observe(const Event& event);

  /// The events that began them, oldest first, with the sites that marks gave them.
  [[nodiscard]] const std::vector<Event>& openings() const noexcept { return openings_; }
  void clear() noexcept { openings_.clear(); }

 private:
  bool mark(const Event& event);
  bool close(EventKind kind, const Event& about);

  std::vector<Event> openings_;
};

}  // namespace ringside::log
