#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include <ringside/capture.hpp>
#include <ringside/detail/binary_writer.hpp>
#include <ringside/detail/trace_record.hpp>

#include "collector.hpp"

namespace ringside::detail {

/// Writes the profiler's records as a binary log, with each name before its first use, in constant memory.
class RecordEncoder final : public RecordSink {
 public:
  RecordEncoder(std::ostream& output, Clock& clock, Ticks origin);

  void add(std::uint32_t stream, std::span<const LaneRecord> records) override;
  void add_loss(std::uint32_t stream, std::uint64_t count) override;
  /// Adds an empty event at the present time. The log, and any open wait of a hung program, then lasts until now.
  void add_moment();
  /// Adds a caveat to the log, naming the option that would have prevented the losses.
  void explain_losses(const CaptureOptions& options);
  void flush();
  CaptureTotals finish();

 private:
  static constexpr std::size_t kRemembered = 4096;

  void add_any(std::uint32_t stream, const LaneRecord& packed);
  /// The fast path, which lets one collector keep up with a thread that records non-stop. Adds the leading records that
  /// are scope events of the same thread as `before` and need no name written. Returns how many it added.
  std::size_t add_plain_scopes(std::uint32_t stream, const LaneRecord& before, std::span<const LaneRecord> records);
  std::uint32_t use(NameKind kind, NameId name);
  void introduce_thread(const TraceRecord& record);
  std::uint32_t subject_of(const TraceRecord& record);

  BinaryWriter writer_;
  Clock& clock_;
  Ticks origin_;
  CaptureTotals totals_;
  std::uint64_t lost_in_ring_ = 0;
  std::uint64_t lost_in_lanes_ = 0;
  std::vector<std::uint8_t> kinds_written_;  ///< For each name, a bit for each NameKind.
  // There can be any number of threads and locks, so only recent ones are remembered. Writing a name twice is harmless.
  std::vector<std::uint64_t> recent_threads_;
  std::vector<std::uint32_t> recent_locks_;
};

}  // namespace ringside::detail
