#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "log/event.hpp"

namespace ringside::log {

/// The events that began something still open on one thread. The newest nearly always ends first, but removal in any
/// order must be fast too: a thread may lock 65,536 stripes of a table and release them oldest first.
class Openings {
 public:
  void add(const Event& event);
  /// The newest event of that kind with the same subject as `other`. Null when there is none.
  Event* find(EventKind kind, const Event& other) noexcept;
  std::optional<Event> take(EventKind kind, const Event& other);
  /// Oldest first.
  [[nodiscard]] std::vector<Event> all() const;

 private:
  using Key = std::pair<EventKind, std::uint32_t>;
  struct Numbered {
    std::uint64_t number;
    Event event;
  };

  static Key key_of(EventKind kind, const Event& event) noexcept {
    return {kind, kind == EventKind::begin || kind == EventKind::block ? 0 : event.subject()};
  }
  std::vector<Event>::iterator find_recent(Key key) noexcept;
  std::multimap<Key, Numbered>::iterator find_older(Key key) noexcept;

  std::vector<Event> recent_;
  std::multimap<Key, Numbered> older_;
  std::uint64_t moved_ = 0;  ///< How many events have ever moved from `recent_` to `older_`.
};

}  // namespace ringside::log
