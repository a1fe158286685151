#pragma once

#include <cstdint>
#include <map>
#include <ostream>
#include <string_view>

#include "log/unfinished.hpp"

namespace ringside::record {

/// Tracks what the chunks that --from or --last drops leave open, since a deadlock may have begun in them.
class DroppedChunks {
 public:
  /// Takes whole chunks of stamped events, in the order in which they were written.
  void add(std::string_view chunk);
  /// Writes the open events, as one chunk in place of each stream's last dropped chunk. Events from before `start` move
  /// up to it, and keep their order.
  void write_what_is_open(Ticks start, std::ostream& file) const;

 private:
  struct Stream {
    std::uint64_t last_place = 0;
    std::map<std::uint32_t, log::Unfinished> threads;
    log::LineNumber events = 0;  ///< A sequence number. It may wrap, since it only orders events of equal time.
  };

  std::map<std::uint64_t, Stream> streams_;
};

}  // namespace ringside::record
