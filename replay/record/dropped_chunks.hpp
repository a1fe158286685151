#pragma once

#include <cstdint>
#include <map>
#include <ostream>
#include <string_view>

#include "log/unfinished.hpp"

namespace ringside::record {

/// What is still open after the chunks that a recording leaves out. A deadlock may have begun there.
class DroppedChunks {
 public:
  /// Takes whole chunks of stamped events, in the order in which they were written.
  void add(std::string_view chunk);
  /// Writes a chunk in place of each stream's last. What began before `start` begins then, in its old order.
  void write_what_is_open(Ticks start, std::ostream& file) const;

 private:
  struct Stream {
    std::uint64_t last_place = 0;
    std::map<std::uint32_t, log::Unfinished> threads;
    log::LineNumber events = 0;  ///< It wraps round, and only orders events of one time.
  };

  std::map<std::uint64_t, Stream> streams_;
};

}  // namespace ringside::record
