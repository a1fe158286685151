// The memory that `ringside record` shares with the programs it records. It outlives them, so what they wrote survives
// `_exit`, a crash and SIGKILL; and it is System V memory, so they need no descriptor to keep it.
//
// Ownership. Each lane has a robust mutex, which its thread locks and never unlocks. The kernel marks the mutex however
// the thread dies, and the next thread that needs a lane continues from that lane's head. The recorder holds a robust
// mutex too, so that writers can tell when it has died.
//
// Pressure. Nothing is overwritten: a writer that finds its lane half full wakes the recorder, and one that finds it
// full waits, unless the recorder has closed the region or died. With `drops` it leaves a gap instead.
//
// Records. `what` is the kind, flags in bits 8 to 15 and, above bit 32, the site; `who` is the subject and, above bit
// 32, the thread. Sites, locks and conditions are numbered across all processes, and a definition says what a number
// stands for.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

#include <ringside/detail/binary_format.hpp>
#include <ringside/detail/lane.hpp>

namespace ringside::record {

inline constexpr const char* kRegionVariable = "RINGSIDE_RECORD_REGION";

/// Records that are not events. Each consumes the `text` records that precede it in its lane.
enum class Definition : std::uint8_t {
  text = 64,   ///< 16 bytes of text, in `ticks` and `who`.
  frame,       ///< `ticks` is an address in the file whose path is the text. No text means the previous frame's file.
  site,        ///< Consists of the preceding frames, innermost first.
  lock,        ///< Has a site, and its traits as flags. A global lock also has a path and an address, as a frame does.
  condition,   ///< Like `lock`.
  named_lock,  ///< Like `lock`, but the text is the name that the program gave it.
  label,       ///< The subject is a thread. `ticks` is 1 for the name that it started with.
  process,     ///< The subject is this thread's process.
  name,        ///< A trace point's name. `ticks` is its NameKind.
  take_over,   ///< From `ticks` on, threads blocked on the subject with these flags wait for this thread instead.
};

struct RecordFlags {
  // For an await with no time limit: who can end it.
  static constexpr std::uint8_t kUntimed = 1;        ///< Only a thread of this process.
  static constexpr std::uint8_t kSemaphore = 2;      ///< A signal handler too.
  static constexpr std::uint8_t kPrivateFutex = 3;   ///< A signal handler too.
  static constexpr std::uint8_t kSharableFutex = 4;  ///< Another process too, if it shares that memory.

  static constexpr std::uint8_t kWholeStack = 1;  ///< A take whose site has its whole stack.
  /// The start of a thread that may have run another program before an exec.
  static constexpr std::uint8_t kAfterExec = 1;
};

struct LaneControl {
  pthread_mutex_t owner;
  alignas(64) std::atomic<std::uint64_t> head;
  std::atomic<std::uint64_t> dropped;
  std::atomic<std::uintptr_t> futex;  ///< The address of the last await with kSharableFutex.
  alignas(64) std::atomic<std::uint64_t> drained;
};

/// Starts as zeros, and only the pages that are used take memory.
struct Region {
  static constexpr std::uint64_t kVersion = 3;
  // The first threads get long lanes, and the many that some servers have get short ones.
  static constexpr std::uint32_t kLongLanes = 64;
  static constexpr std::uint32_t kLanes = 16'384;
  static constexpr std::uint64_t kLongLane = 1 << 16;
  static constexpr std::uint64_t kShortLane = 1 << 10;

  [[nodiscard]] detail::Lane lane(std::uint32_t number) noexcept {
    if (number < kLongLanes) return {&controls[number].head, long_lanes[number].data(), kLongLane};
    return {&controls[number].head, short_lanes[number - kLongLanes].data(), kShortLane};
  }

  std::uint64_t version;
  bool uses_counter;  ///< Otherwise ticks are the monotonic clock's nanoseconds.
  double ticks_a_ns;
  /// Differs between recordings, since a lock in a mapped file keeps its number from an earlier recording.
  std::uint32_t salt;
  bool drops;
  std::atomic<bool> is_closed;
  pthread_mutex_t recorder;
  alignas(64) std::atomic<std::uint32_t> wake_ups;  ///< A futex.
  std::atomic<std::uint32_t> lanes_used;
  std::atomic<std::uint64_t> dropped;
  alignas(64) std::atomic<std::uint32_t> sites;
  std::atomic<std::uint32_t> objects;
  /// Indexed by site.
  /// The recorder sets it when the return address is in the program's own code, so no callers are needed.
  alignas(64) std::array<std::atomic<bool>, 1 << 20> is_direct;
  /// A ring of the ids of the processes that loaded the recorder, with one entry for each program that they executed.
  std::atomic<std::uint32_t> loads;
  std::array<std::atomic<std::uint32_t>, 1 << 14> loaded_into;
  std::array<LaneControl, kLanes> controls;
  std::array<std::array<detail::LaneSlot, kLongLane>, kLongLanes> long_lanes;
  std::array<std::array<detail::LaneSlot, kShortLane>, kLanes - kLongLanes> short_lanes;
};

}  // namespace ringside::record
