// Reads a capture's buffers beside its writers, and says exactly where records are missing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ringside/detail/capture_hub.hpp>

namespace ringside::detail {

/// Stream 0 is the shared ring, and each lane is another.
class RecordSink {
 public:
  virtual ~RecordSink() = default;
  virtual void add(std::uint32_t stream, std::span<const LaneRecord> records) = 0;
  /// A count of zero says that the stream goes on, unread.
  virtual void add_loss(std::uint32_t stream, std::uint64_t count) = 0;
};

class Collector {
 public:
  static constexpr std::size_t kBatchSize = 1024;

  /// Only one collector may be given the buffers' backlog.
  Collector(const CaptureBuffers& buffers, RecordSink& sink, std::size_t batch_size = kBatchSize,
            Backlog* backlog = nullptr);

  /// Hands on what is new. Returns the most that one stream had.
  std::uint64_t collect();
  /// The last call. Streams are read one after another, so one may hold an obtain whose release another was yet to get.
  /// That other has then moved since it was read, and is ended with a loss.
  void finish();

 private:
  std::uint64_t collect_ring(std::uint64_t given_up_before);
  std::uint64_t collect_lanes();
  /// Hands on what the backlog has of these overwritten records, and the rest as lost.
  void recover(std::uint32_t number, std::uint64_t from, std::uint64_t to);

  const CaptureBuffers& buffers_;
  RecordSink& sink_;
  Backlog* backlog_;
  std::vector<LaneRecord> batch_;
  std::vector<LaneReader> readers_;
  std::uint64_t ring_position_ = 0;
};

}  // namespace ringside::detail
