// Who ran where, who waited and why. ScheduleBuilder makes it from context switches.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <ringside/switch_reason.hpp>
#include <ringside/types.hpp>

namespace ringside {

struct Run {
  Time from{};
  std::optional<Time> to;  ///< Empty while the run is open; the reason and successor then mean nothing.
  CpuId cpu{};
  SwitchReason reason = SwitchReason::unknown;
  ThreadId successor{};
  friend bool operator==(const Run&, const Run&) = default;
};

/// The gap between two runs of a thread with nothing lost between them.
struct Wait {
  Time from{};
  Time to{};
  SwitchReason reason = SwitchReason::unknown;
  friend bool operator==(const Wait&, const Wait&) = default;
};

struct TimeAndCount {
  Duration time{};
  std::uint64_t count = 0;

  TimeAndCount& operator+=(const TimeAndCount& other) noexcept {
    time += other.time;
    count += other.count;
    return *this;
  }
  friend bool operator==(const TimeAndCount&, const TimeAndCount&) = default;
};

using OffCpu = std::map<SwitchReason, TimeAndCount>;

class ThreadSchedule {
 public:
  /// Both in time order, and disjoint.
  ThreadSchedule(ThreadId id, std::vector<Run> runs, std::vector<Wait> waits);

  [[nodiscard]] ThreadId id() const noexcept { return id_; }
  [[nodiscard]] std::span<const Run> runs() const noexcept { return runs_; }
  [[nodiscard]] std::span<const Wait> waits() const noexcept { return waits_; }
  /// Of its closed runs.
  [[nodiscard]] TimeAndCount run_total() const noexcept { return running_.total(); }
  [[nodiscard]] OffCpu wait_totals() const;

  /// Adds the parts of its waits that lie inside the interval, in logarithmic time for each reason.
  void add_off_cpu(Time from, Time to, OffCpu& totals) const;
  /// An open run counts here, since the interval shows that the thread got that far.
  [[nodiscard]] Duration time_on_cpu(Time from, Time to) const noexcept;

 private:
  /// Ordered, disjoint intervals with running totals.
  class Intervals {
   public:
    void append(Time from, Time to);
    [[nodiscard]] TimeAndCount total() const noexcept;
    /// Counts the intervals that have some length inside the range.
    [[nodiscard]] TimeAndCount inside(Time from, Time to) const noexcept;

   private:
    struct Entry {
      Time from;
      Time to;
      Duration total_before;
    };
    std::vector<Entry> entries_;
    std::uint64_t count_with_empty_ = 0;
    Duration total_{};
  };

  ThreadId id_;
  std::vector<Run> runs_;
  std::vector<Wait> waits_;
  Intervals running_;
  std::map<SwitchReason, Intervals> waiting_;
};

/// Evidence that switches are missing.
struct LostSwitch {
  enum class Cause : std::uint8_t {
    wrong_old_thread,  ///< The thread that left the CPU is not the one that had entered it.
    overlapping_runs,  ///< A thread entered a CPU before it had left another.
    marker,            ///< The trace itself says so.
  };
  Cause cause{};
  EventIndex event{};         ///< The event that gave it away, as the caller numbered it.
  EventIndex contradicted{};  ///< The switch that began the dropped run. For a marker, the marker.
};

class Schedule {
 public:
  /// In order of first appearance, without the idle thread.
  [[nodiscard]] std::span<const ThreadSchedule> threads() const noexcept { return threads_; }
  [[nodiscard]] const ThreadSchedule* find(ThreadId thread) const noexcept;
  [[nodiscard]] std::span<const LostSwitch> losses() const noexcept { return losses_; }
  /// Every switch given, repeats too.
  [[nodiscard]] std::uint64_t switch_count() const noexcept { return switch_count_; }
  [[nodiscard]] std::uint32_t cpu_count() const noexcept { return cpu_count_; }
  [[nodiscard]] TimeAndCount run_total() const noexcept;

 private:
  friend class ScheduleBuilder;
  std::vector<ThreadSchedule> threads_;
  std::unordered_map<ThreadId, std::size_t> places_;
  std::vector<LostSwitch> losses_;
  std::uint64_t switch_count_ = 0;
  std::uint32_t cpu_count_ = 0;
};

}  // namespace ringside
