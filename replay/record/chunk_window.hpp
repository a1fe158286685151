#pragma once

#include <chrono>
#include <deque>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "record/dropped_chunks.hpp"

namespace ringside::record {

/// Implements --from and --last. It sits between a BinaryWriter and its file, and buffers event chunks until open().
/// Old chunks are dropped in *rounds*, each ending at a flush, so that all streams are cut at about the same time.
class ChunkWindow final : public std::stringbuf {
 public:
  explicit ChunkWindow(std::ostream& file) noexcept : file_(file) {}

  /// Call after a flush that included every event written before `read_at`.
  void end_round(Ticks read_at);
  /// Drops rounds that ended more than `kept` before the newest round. Age is not measured from now, so the events that
  /// led to a hang are kept.
  void keep_last(std::chrono::nanoseconds kept);
  void drop_all();
  /// Writes what the dropped rounds left open, then the buffered rounds. Later chunks go straight to the file.
  void open();
  [[nodiscard]] bool is_open() const noexcept { return is_open_; }

 protected:
  /// The writer flushes after each chunk.
  int sync() override;

 private:
  struct Round {
    std::chrono::steady_clock::time_point ended;
    Ticks read_at{};
    std::vector<std::string> chunks;
  };

  void drop_oldest();

  std::ostream& file_;
  std::deque<Round> rounds_;
  std::vector<std::string> newest_;  ///< The chunks of the current round.
  DroppedChunks dropped_;
  Ticks dropped_until_{};
  bool is_open_ = false;
};

}  // namespace ringside::record
