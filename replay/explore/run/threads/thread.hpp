#pragma once

#include <pthread.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "explore/run/loops/loop_watch.hpp"
#include "explore/run/loops/round_log.hpp"
#include "explore/run/threads/call_stack.hpp"
#include "explore/run/threads/fiber.hpp"
#include "explore/run/waits/critical_section.hpp"

namespace ringside::explorer {

/// A plain access in an accepted race, between its hook and the thread's next. See hooks/plain_access.hpp.
struct RacyAccesses {
  struct Open {
    Operation piece;     ///< Its first load or store.
    Range range;         ///< Empty when none is open.
    std::string newest;  ///< What the memory must hold again before another thread runs.
  };

  void close_all() {
    any_open = false;
    read.range = write.range = {};
  }

  Open read;
  Open write;
  /// The bytes that the events load or store. Not a local, since an abandoned fiber is not unwound and would leak it.
  std::string bytes;
  bool any_open = false;
  /// The open write was kept open past a read's hook, since both may belong to one copy.
  bool write_has_waited = false;
};

/// The part of a thread that is plain data, and that other threads and the search may change too.
struct ThreadState {
  enum class Status : std::uint8_t {
    ready,
    mid_update,  ///< It has read, and its write is next.
    blocked,     ///< It has read a value that it cannot go on with.
    spinning,    ///< It would repeat its last round for ever.
    allocating,  ///< In a rehearsal, it waits for the free of the block that it is to get.
    stalled,     ///< It reads plain memory without end.
    pruned,      ///< An assumption failed, or another execution covers what it would do, as after a spurious wake-up.
    exited,      ///< It has ended the process.
    finished,
  };

  Status status = Status::finished;
  EventKind next_kind{};
  bool in_bounded_loop = false;
  LocationId location = kNone;
  std::uint64_t version = 0;  ///< Changes whenever the thread runs, so equal versions mean equal ThreadLogs.
  Operation pending;
  Reply reply;
  Value update_value = 0;
  std::int64_t clock_ns = 0;
  std::optional<std::int64_t> deadline_ns;  ///< The pending operation's deadline, under `timeouts_only_when_stuck`.
  std::uint32_t clock_readings = 0;
  std::uint32_t clock_shift = 0;
  std::uint32_t spurious_left = 0;
  std::uint32_t children = 0;
  /// The index of its first event. Earlier threads with the same number have used the lower indices.
  int first_index = 0;
  int published_events = 0;  ///< How many events it had made after its latest write or spawn.
  std::uint32_t earlier_symmetric =
      0;  ///< A bit for each thread that was declared symmetric to it, and started before it.
  /// Set while it starts symmetric threads: a bit for each that it has started so far.
  std::optional<std::uint32_t> started_symmetric;
  std::uint32_t spare_numbers = 0;  ///< A bit for each thread that it has joined, whose number it may give out again.
  std::uint32_t reads_in_a_row = 0;
  std::uint32_t accesses_in_a_row = 0;
  std::uint32_t futex_bitset = 0;  ///< Of its last wait.
  std::uint64_t random_state = 0;
  int ignored_reads = 0;  ///< How many annotated regions it is in.
  int ignored_writes = 0;
  int initialisers = 0;                    ///< How many initialisers of statics, or once routines, it is inside.
  bool has_started_a_real_thread = false;  ///< In an initialiser that runs unseen.
  bool is_speculating = false;             ///< See Speculation.
  bool has_unordered_past = false;  ///< It depends on an event that does not happen before it. See HiddenAccesses.
  bool is_joinable = true;
  bool shares_exceptions = false;  ///< It has turned one into an exception_ptr, or thrown from one.
  /// Bounding ranges of what other threads have accessed in this thread's live stack frames and thread_locals.
  Range visited_stack = kNoRange;
  Range visited_thread_locals = kNoRange;
  TraceId last_trace = 0;
  void* (*entry)(void*) = nullptr;
  void* argument = nullptr;
  void* result = nullptr;
  /// Where its pending spawn stores the new thread's handle, before that thread runs.
  pthread_t* child_handle = nullptr;
};

/// The part of a thread that is expensive to copy, and that changes only in a step in which the thread runs.
struct ThreadLogs {
  struct Cleanup {
    void (*run)(void*);
    void* object;
  };
  /// A non-temporal store. It bypasses the cache, so a release does not publish it until a fence or a locked
  /// instruction has drained it.
  struct StreamingStore {
    Range range;
    TraceId trace;
  };
  struct Hold {
    Address lock;
    bool is_shared;
  };

  LoopWatch loop;
  RoundLog rounds;
  CriticalSection section;
  /// Its accesses between taking the mutex and waiting on a condition variable, apart from the predicate's reads.
  std::vector<CriticalSection::Access> before_wait;
  std::vector<Cleanup> cleanups;
  std::vector<Hold> holds;
  std::vector<StreamingStore> streaming_stores;
};

/// A thread of the body. Between steps it is suspended at the operation that it wants next.
struct Thread : ThreadState, ThreadLogs {
  explicit Thread(ThreadNumber own_number) : number(own_number), fiber(own_number) {}

  /// The Step::site of an event of the pending operation. A read-modify-write makes two, of different kinds.
  [[nodiscard]] std::uint32_t site_of(EventKind kind) const {
    return static_cast<std::uint32_t>(pending.pc * 8 + (calls.hash() >> 32)) + static_cast<std::uint32_t>(kind);
  }

  const ThreadNumber number;
  Fiber fiber;
  CallStack calls;
  // No snapshot is taken while these two are in use.
  RacyAccesses racy;
  std::vector<pthread_key_t> keys;
};

/// Set while the body's own code runs. Every hook does nothing more than the real thing when it is null, as it is on
/// real threads and inside the explorer.
extern constinit thread_local Thread* current_thread;

/// The thread that runs a static's initialiser unseen, with `current_thread` null meanwhile.
extern constinit thread_local Thread* initialising_thread;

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
