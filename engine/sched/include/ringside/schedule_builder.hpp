// Turns context switches into runs and waits, and never stretches one over missing events.
//
// A run is kept when the switch that ends it names the thread that began it. Whether it overlaps the same thread's
// next run is decided later, because two CPUs may log a hand-over at one instant in either order.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <ringside/schedule.hpp>
#include <ringside/switch_reason.hpp>
#include <ringside/types.hpp>

namespace ringside {

inline constexpr ThreadId kIdleThread{0};

struct ContextSwitch {
  Time time{};
  CpuId cpu{};
  ThreadId old_thread{};
  ThreadId new_thread{};
  SwitchReason reason = SwitchReason::unknown;  ///< Why the old thread left.
  friend bool operator==(const ContextSwitch&, const ContextSwitch&) = default;
};

/// Takes events in time order. `event` is the caller's own number for each, and comes back in Schedule::losses().
class ScheduleBuilder {
 public:
  explicit ScheduleBuilder(std::shared_ptr<detail::Overflow> overflow = nullptr) : overflow_(std::move(overflow)) {}

  void add_switch(const ContextSwitch& change, EventIndex event);
  /// Events of this CPU are missing between its last switch and `time`. Any thread may have run there meanwhile, so
  /// no wait spans that gap.
  void add_lost_marker(Time time, CpuId cpu, EventIndex event);
  /// Only the first wake-up before a thread's next run counts. A wake-up while the thread is running is ignored.
  void add_wake_up(Time time, ThreadId thread) { wake_ups_.try_emplace(thread, time); }
  /// For a trace cut from a longer one, where the thread is already off its CPU at the start.
  /// Call it before any switch.
  void add_open_wait(Time time, ThreadId thread, SwitchReason reason) { open_waits_[thread] = {time, time, reason}; }

  [[nodiscard]] Schedule finish() &&;

 private:
  struct PendingRun {
    Run run;
    EventIndex event{};
    bool lost = false;
  };

  struct ThreadRecord {
    ThreadId id{};
    std::vector<PendingRun> pending_runs;  ///< Not yet checked for overlaps and moved to `runs`.
    std::size_t settled = 0;
    std::size_t settle_at = 64;  ///< Settling is next tried at this many pending runs.
    detail::RunList runs;
    std::vector<bool> follows_run;  ///< For each run, whether the run just before it was kept, and not dropped as lost.
    bool was_last_kept = false;
    Duration runnable{};
    std::optional<Wait> first_wait;
    std::vector<Time> unexplained_exits;
  };

  struct Gap {
    Time from;
    Time to;
  };

  struct Cpu {
    std::optional<ContextSwitch> last;
    EventIndex last_event{};
    std::set<std::tuple<ThreadId, ThreadId, SwitchReason>> earlier_at_same_time;
    bool occupant_known = false;
    std::size_t occupant_run = 0;
    /// Intervals between two consecutive switches that disagree on which thread was running.
    std::vector<Gap> broken_links;
  };

  ThreadRecord& record_of(ThreadId thread);
  static bool note_and_test_repeat(Cpu& cpu, const ContextSwitch& change);
  PendingRun* occupant_run(const Cpu& cpu);
  void order_gaps();
  [[nodiscard]] bool lost_between(const ThreadRecord& record, const Run& before, const Run& after) const;
  [[nodiscard]] bool leads_to_first_run(const ThreadRecord& record, const Wait& wait) const;
  void enter(const ContextSwitch& change, EventIndex event, Cpu& cpu);
  void settle_finished_runs(ThreadRecord& record);
  void settle(ThreadRecord& record, std::size_t count);

  std::shared_ptr<detail::Overflow> overflow_;
  std::unordered_map<ThreadId, Time> wake_ups_;
  std::unordered_map<ThreadId, Wait> open_waits_;
  Schedule schedule_;
  std::vector<ThreadRecord> records_;
  std::unordered_map<CpuId, Cpu> cpus_;
  std::vector<Gap> gaps_;
};

}  // namespace ringside
