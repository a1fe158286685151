#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include <ringside/capture.hpp>
#include <ringside/detail/binary_writer.hpp>
#include <ringside/detail/trace_record.hpp>

#include "collector.hpp"

namespace ringside::detail {

/// Writes the profiler's records as a binary log, with each name before its first use. Its memory is fixed.
class RecordEncoder final : public RecordSink {
 public:
  RecordEncoder(std::ostream& output, Clock& clock, Ticks origin);

  void add(std::uint32_t stream, std::span<const LaneRecord> records) override;
  void add_loss(std::uint32_t stream, std::uint64_t count) override;
  /// An event that says nothing, so that the log lasts until now, and with it the waits of a program that hangs.
  void add_moment();
  void flush();
  CaptureTotals finish();

 private:
  static constexpr std::size_t kRemembered = 4096;

  std::uint32_t use(NameKind kind, NameId name);
  void introduce_thread(const TraceRecord& record);
  std::uint32_t subject_of(const TraceRecord& record);

  BinaryWriter writer_;
  Clock& clock_;
  Ticks origin_;
  CaptureTotals totals_;
  std::vector<std::uint8_t> kinds_written_;  ///< For each name, a bit for each NameKind.
  // Threads and locks are without number, so only recent ones are remembered. Naming one again does no harm.
  std::vector<std::uint64_t> recent_threads_;
  std::vector<std::uint32_t> recent_locks_;
};

}  // namespace ringside::detail
