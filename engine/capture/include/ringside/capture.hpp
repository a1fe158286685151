#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <ringside/clock.hpp>

namespace ringside {

struct CaptureOptions {
  /// The length of a thread's lane, rounded up to a power of two from 2 to 2^26. An event takes 24 bytes.
  std::size_t events_per_thread = std::size_t{1} << 18;
  /// The most lanes, up to 65,536. Each is made when a thread needs it, and reused when that thread ends.
  std::size_t max_threads = 64;
  /// The length of the ring for threads that get no lane, rounded up in the same way. An event takes 64 bytes.
  std::size_t shared_events = std::size_t{1} << 14;
  /// The sources to record: "scopes", "locks" and your own. Empty means all.
  std::vector<std::string> sources{};
  /// The categories of scope to record: "default" and your own. Empty means all.
  std::vector<std::string> categories{};
  /// Null means machine_clock().
  std::shared_ptr<Clock> clock{};
};

struct CaptureTotals {
  std::uint64_t records = 0;  ///< Taking a free lock makes one record, for both its wait and its obtain.
  std::uint64_t dropped = 0;  ///< Overwritten or refused, and marked in the log.
};

/// Records from its construction until stop() or its destruction. Up to eight run at once.
/// The constructors throw std::length_error for a ninth capture, and std::invalid_argument for an option out of range.
class Capture {
 public:
  /// A flight recorder: it keeps each thread's newest events, for snapshot().
  explicit Capture(const CaptureOptions& options = {});
  /// Streams to a binary log from a thread of its own. Throws std::system_error when it cannot make the file.
  explicit Capture(const std::filesystem::path& file, const CaptureOptions& options = {});
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  /// Reports on standard error if the file could not be written.
  ~Capture();

  /// Writes what the lanes hold, while threads go on recording or after stop(). Throws std::system_error.
  CaptureTotals snapshot(const std::filesystem::path& file) const;
  /// Returns what was streamed. Throws std::system_error when the file could not be written.
  CaptureTotals stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ringside
