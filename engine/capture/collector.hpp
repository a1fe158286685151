// Reads a capture's buffers while threads write to them, and reports exactly where records are missing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ringside/detail/capture_hub.hpp>

namespace ringside::detail {

/// Stream 0 is the shared ring, and stream n + 1 is lane n.
class RecordSink {
 public:
  virtual ~RecordSink() = default;
  virtual void add(std::uint32_t stream, std::span<const LaneRecord> records) = 0;
  /// A count of zero marks a stream that has further records which will not be read.
  virtual void add_loss(std::uint32_t stream, std::uint64_t count) = 0;
};

class Collector {
 public:
  static constexpr std::size_t kBatchSize = 1024;

  /// Only one collector may be given the buffers' backlog.
  Collector(const CaptureBuffers& buffers, RecordSink& sink, std::size_t batch_size = kBatchSize,
            Backlog* backlog = nullptr);

  /// Passes new records to the sink. Returns the largest number that any one stream had.
  std::uint64_t collect();
  /// The final collection. Streams are read in turn, so one stream may show an obtain whose preceding release reached
  /// another stream after that was read. So each stream that has grown since it was read is ended with a loss.
  void finish();

 private:
  std::uint64_t collect_ring(std::uint64_t given_up_before);
  std::uint64_t collect_lanes();
  /// Passes on those of the overwritten records that the backlog saved, and reports the rest as lost.
  void recover(std::uint32_t number, std::uint64_t from, std::uint64_t to);

  const CaptureBuffers& buffers_;
  RecordSink& sink_;
  Backlog* backlog_;
  std::vector<LaneRecord> batch_;
  std::vector<LaneReader> readers_;
  std::uint64_t ring_position_ = 0;
};

}  // namespace ringside::detail
