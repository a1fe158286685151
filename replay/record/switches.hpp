// Context switches of one's own child and its descendants, from perf_event_open. The kernel tells only that a thread
// came or went, and whether it was preempted, so the other side of each switch is thread 0.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <ringside/clock.hpp>
#include <ringside/detail/binary_writer.hpp>

namespace ringside::record {

class SwitchRecorder {
 public:
  /// Starts when the child calls exec. Throws std::system_error where that is not permitted.
  explicit SwitchRecorder(pid_t child);
  SwitchRecorder(const SwitchRecorder&) = delete;
  SwitchRecorder& operator=(const SwitchRecorder&) = delete;
  ~SwitchRecorder();

  /// It writes the log's first streams, one for each CPU.
  [[nodiscard]] std::uint32_t stream_count() const noexcept;
  void collect(detail::BinaryWriter& writer);

 private:
  class Cpu;
  std::vector<std::unique_ptr<Cpu>> cpus_;
};

}  // namespace ringside::record
