// Who ran where, who waited and why. ScheduleBuilder makes it from context switches.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <ringside/detail/run_list.hpp>
#include <ringside/switch_reason.hpp>
#include <ringside/types.hpp>

namespace ringside {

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
  /// The runs must be disjoint. `follows_wait[i]` says whether a wait joins run i to the run before it. `first_wait`,
  /// if given, precedes the first run.
  ThreadSchedule(ThreadId id, detail::RunList runs, std::vector<bool> follows_wait, Duration runnable = {},
                 std::optional<Wait> first_wait = {});

  [[nodiscard]] ThreadId id() const noexcept { return id_; }
  [[nodiscard]] std::size_t run_count() const noexcept { return runs_.size(); }
  [[nodiscard]] Run run(std::size_t index) const { return runs_[index]; }
  [[nodiscard]] std::optional<Wait> wait_before(std::size_t index) const;
  /// These copy every run or wait.
  [[nodiscard]] std::vector<Run> runs() const;
  [[nodiscard]] std::vector<Wait> waits() const;

  /// Counts closed runs only.
  [[nodiscard]] TimeAndCount run_total() const noexcept { return run_total_; }
  [[nodiscard]] const OffCpu& wait_totals() const noexcept { return wait_totals_; }
  /// The total time from each wake-up to the next run.
  [[nodiscard]] Duration runnable() const noexcept { return runnable_; }

  /// Adds to `totals` the non-empty parts of the thread's waits that lie inside the interval, in logarithmic time.
  void add_off_cpu(Time from, Time to, OffCpu& totals) const;
  /// An open run counts up to `to`, since the caller's interval shows that the thread got that far.
  [[nodiscard]] Duration time_on_cpu(Time from, Time to) const;

 private:
  static constexpr std::size_t kStride = detail::RunList::kPageRuns;

  /// A prefix sum: the time of all runs before a given index, and the non-empty waits that precede those runs.
  struct Subtotal {
    Duration ran{};
    OffCpu waits;
  };

  /// Visits the runs that overlap the interval, or whose preceding wait does. It calls `one(index)` for single runs,
  /// and `many(subtotal before, subtotal after)` for whole strides inside the interval.
  template <typename One, typename Many>
  void cover(Time from, Time to, One one, Many many) const;

  ThreadId id_;
  detail::RunList runs_;
  std::vector<bool> follows_wait_;
  std::optional<Wait> first_wait_;
  std::vector<Subtotal> subtotals_;  ///< One for every kStride runs.
  TimeAndCount run_total_;
  OffCpu wait_totals_;
  Duration runnable_;
};

/// Evidence that switches are missing.
struct LostSwitch {
  enum class Cause : std::uint8_t {
    wrong_old_thread,  ///< The thread that left the CPU is not the one that had entered it.
    overlapping_runs,  ///< A thread entered a CPU before it had left another.
    marker,            ///< The trace itself says so.
  };
  Cause cause{};
  EventIndex event{};         ///< The event that revealed the loss, as the caller numbered it.
  EventIndex contradicted{};  ///< The switch that began the dropped run. For a marker, the marker.
};

class Schedule {
 public:
  /// In order of first appearance, without the idle thread.
  [[nodiscard]] std::span<const ThreadSchedule> threads() const noexcept { return threads_; }
  [[nodiscard]] const ThreadSchedule* find(ThreadId thread) const noexcept;
  [[nodiscard]] std::span<const LostSwitch> losses() const noexcept { return losses_; }
  /// Counts every switch that was added, including duplicates.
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
