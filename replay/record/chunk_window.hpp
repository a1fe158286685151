#pragma once

#include <chrono>
#include <deque>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "record/dropped_chunks.hpp"

namespace ringside::record {

/// Stands between a BinaryWriter and its file, and holds back the chunks of events until it is opened. They are dropped
/// by *rounds*, each of which ends with a flush, so that all streams are cut at about one time.
class ChunkWindow final : public std::stringbuf {
 public:
  explicit ChunkWindow(std::ostream& file) noexcept : file_(file) {}

  /// After a flush that had every event which was written before `read_at`.
  void end_round(Ticks read_at);
  /// Drops what is too old beside the newest round. A program that has hung thus keeps how it got there.
  void keep_last(std::chrono::nanoseconds kept);
  void drop_all();
  /// Writes what is open after the dropped rounds, and the other rounds. Later chunks pass through.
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
  std::vector<std::string> newest_;  ///< Of the round that has not ended.
  DroppedChunks dropped_;
  Ticks dropped_until_{};
  bool is_open_ = false;
};

}  // namespace ringside::record
