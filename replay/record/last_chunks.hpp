#pragma once

#include <chrono>
#include <deque>
#include <ostream>
#include <sstream>
#include <string>

namespace ringside::record {

/// Stands between a BinaryWriter and its file, and keeps only the newest chunks of events, in memory, until the log
/// ends. A reader takes the missing ones for a gap.
class LastChunks final : public std::stringbuf {
 public:
  LastChunks(std::ostream& file, std::chrono::nanoseconds kept) noexcept : file_(file), kept_(kept) {}

  /// Drops what is too old beside the newest. A program that has hung thus keeps how it got there.
  void drop_old();

 protected:
  /// The writer flushes after each chunk.
  int sync() override;

 private:
  struct Chunk {
    std::chrono::steady_clock::time_point written;
    std::string bytes;
  };

  std::ostream& file_;
  std::chrono::nanoseconds kept_;
  std::deque<Chunk> chunks_;
};

}  // namespace ringside::record
