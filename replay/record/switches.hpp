// Records the context switches of a child process and its descendants, with perf_event_open. The kernel reports only
// that a thread switched in or out, and whether it was preempted, so the other side of each switch is thread 0.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <ringside/clock.hpp>
#include <ringside/detail/binary_writer.hpp>

#include "record/thread_lives.hpp"

namespace ringside::record {

class SwitchRecorder {
 public:
  /// Starts when the child calls exec. Throws std::system_error where that is not permitted.
  explicit SwitchRecorder(pid_t child);
  SwitchRecorder(const SwitchRecorder&) = delete;
  SwitchRecorder& operator=(const SwitchRecorder&) = delete;
  ~SwitchRecorder();

  /// The switches go in the log's first streams, one for each CPU.
  [[nodiscard]] std::uint32_t stream_count() const noexcept;
  void collect(detail::BinaryWriter& writer, ThreadLives& lives);
  /// For each process, the names of the programs that it ran.
  [[nodiscard]] const std::map<std::uint32_t, std::vector<std::string>>& programs() const noexcept { return programs_; }

 private:
  class Cpu;
  std::vector<std::unique_ptr<Cpu>> cpus_;
  std::map<std::uint32_t, std::vector<std::string>> programs_;
};

}  // namespace ringside::record
