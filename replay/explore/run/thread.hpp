#pragma once

#include <pthread.h>

#include <array>
#include <cstdint>
#include <vector>

#include "explore/run/fiber.hpp"
#include "explore/run/loop_watch.hpp"

namespace ringside::explorer {

/// The instrumented functions that a thread is in. Beyond 256 calls the depth wraps round, which only makes the hash
/// less exact.
class CallStack {
 public:
  void clear() { frames_[depth_ = 0] = {}; }
  void enter(Address call_site, Address function) {
    const std::uint64_t hash = (frames_[depth_].hash + call_site) * 0x9E37'79B9'7F4A'7C15;
    frames_[++depth_] = {hash, function};
  }
  void leave() { --depth_; }

  [[nodiscard]] std::uint64_t hash() const { return frames_[depth_].hash; }
  /// An address in the innermost of them.
  [[nodiscard]] Address innermost() const { return frames_[depth_].function; }

 private:
  struct Frame {
    std::uint64_t hash = 0;
    Address function = 0;
  };

  std::array<Frame, 256> frames_{};
  std::uint8_t depth_ = 0;
};

/// A thread of the body. Between steps it is suspended at the operation that it wants next.
struct Thread {
  enum class Status : std::uint8_t {
    ready,
    mid_update,  ///< It has read, and its write is next.
    blocked,     ///< It has read a value that it cannot go on with.
    spinning,    ///< It would repeat its last round for ever.
    stalled,     ///< It reads plain memory without end.
    pruned,      ///< It woke spuriously and only waits again. The execution with no such wake-up covers this one.
    finished,
  };

  struct Cleanup {
    void (*run)(void*);
    void* object;
  };

  struct Hold {
    Address lock;
    bool is_shared;
  };

  explicit Thread(ThreadNumber own_number) : number(own_number), fiber(own_number) {}

  /// The Step::site of an event of the pending operation. A read-modify-write makes two, of different kinds.
  [[nodiscard]] std::uint32_t site_of(EventKind kind) const {
    return static_cast<std::uint32_t>(pending.pc * 8 + (calls.hash() >> 32)) + static_cast<std::uint32_t>(kind);
  }

  const ThreadNumber number;
  Status status = Status::finished;
  EventKind next_kind{};
  bool in_bounded_loop = false;
  LocationId location = kNone;
  Operation pending;
  Reply reply;
  Value update_value = 0;
  std::int64_t clock_ns = 0;
  std::uint32_t clock_readings = 0;
  std::uint32_t clock_shift = 0;
  std::uint32_t spurious_left = 0;
  std::uint32_t children = 0;
  std::uint32_t reads_in_a_row = 0;
  TraceId last_trace = 0;
  Fiber fiber;
  LoopWatch loop;

  void* (*entry)(void*) = nullptr;
  void* argument = nullptr;
  void* result = nullptr;
  std::vector<Cleanup> cleanups;
  std::vector<pthread_key_t> keys;
  std::vector<Hold> holds;
  CallStack calls;
};

/// Set while the body's own code runs. Every hook does nothing more than the real thing when it is null, as it is on
/// real threads and inside the explorer.
extern constinit thread_local Thread* current_thread;

/// Marks a stretch of the explorer's own code on a fiber. The hooks are off there, since that code may call
/// instrumented copies of templates that the body uses too.
class InsideExplorer {
 public:
  InsideExplorer() : outer_(current_thread) { current_thread = nullptr; }
  InsideExplorer(const InsideExplorer&) = delete;
  InsideExplorer& operator=(const InsideExplorer&) = delete;
  ~InsideExplorer() { current_thread = outer_; }

 private:
  Thread* outer_;
};

}  // namespace ringside::explorer
