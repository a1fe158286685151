// The field numbers of Perfetto's messages, as far as they are read or written here.
#pragma once

#include <cstdint>

namespace ringside::formats::perfetto {

// Protobuf's field numbers are 32 bits wide, even if these enums name only small ones.
// NOLINTBEGIN(performance-enum-size)
enum class Trace : std::uint32_t { packet = 1 };
enum class Packet : std::uint32_t {
  ftrace_events = 1,
  process_tree = 2,
  timestamp = 8,
  sequence_id = 10,
  track_event = 11,
  system_info = 45,
  zlib_packets = 50,
  track_descriptor = 60,
  zstd_packets = 133,
};
enum class Track : std::uint32_t { uuid = 1, name = 2, process = 3, thread = 4, parent_uuid = 5, counter = 8 };
enum class Process : std::uint32_t { pid = 1, name = 6 };
enum class Thread : std::uint32_t { pid = 1, tid = 2, name = 5 };
enum class TrackEvent : std::uint32_t {
  annotation = 4,
  type = 9,
  track_uuid = 11,
  name = 23,
  counter_value = 30,
  flow_id = 47,
  terminating_flow_id = 48,
};
enum class Annotation : std::uint32_t { text = 6, name = 10 };
enum class Bundle : std::uint32_t { cpu = 1, event = 2, lost_events = 3, compact_sched = 4 };
enum class FtraceEvent : std::uint32_t {
  timestamp = 1,
  pid = 2,
  sched_switch = 4,
  sched_wakeup = 17,
  sched_waking = 20
};
enum class WakeUp : std::uint32_t { pid = 2 };
enum class Switch : std::uint32_t {
  prev_comm = 1,
  prev_pid = 2,
  prev_prio = 3,
  prev_state = 4,
  next_comm = 5,
  next_pid = 6,
  next_prio = 7
};
enum class Compact : std::uint32_t {
  timestamp = 1,
  prev_state = 2,
  next_pid = 3,
  next_prio = 4,
  comm = 5,
  next_comm_index = 6,
  waking_timestamp = 7,
  waking_pid = 8,
};
enum class ProcessTree : std::uint32_t { process = 1, thread = 2 };
enum class TreeProcess : std::uint32_t { pid = 1, command_line = 3 };
enum class TreeThread : std::uint32_t { tid = 1, name = 2, process = 3 };
enum class SystemInfo : std::uint32_t { utsname = 1 };
enum class Utsname : std::uint32_t { sysname = 1, release = 3 };
// NOLINTEND(performance-enum-size)

/// The fields of a compact_sched that are read, and hold one number for each switch or wake-up.
constexpr bool is_column(Compact field) noexcept { return field != Compact::comm && field <= Compact::waking_pid; }

enum class EventType : std::uint8_t { begin = 1, end, instant, counter };

}  // namespace ringside::formats::perfetto
