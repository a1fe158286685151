// Spots a plain access that its thread has already made since anything last changed. Checking it again finds nothing.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "explore/run/shadow.hpp"

namespace ringside::explorer {

class RepeatFilter {
 public:
  /// Call it at each event, and when a life begins or ends.
  void forget() { ++epoch_; }

  bool has_seen(Range range, Touch touch) {
    Entry& entry = entries_[(range.begin >> 3) % entries_.size()];
    const Entry access{range.begin, range.size() << 8 | static_cast<std::size_t>(touch), epoch_};
    return std::exchange(entry, access) == access;
  }

 private:
  struct Entry {
    friend bool operator==(const Entry&, const Entry&) = default;

    Address address;
    std::size_t size_and_touch;
    std::uint64_t epoch;
  };

  std::array<Entry, 128> entries_{};
  std::uint64_t epoch_ = 1;
};

}  // namespace ringside::explorer
