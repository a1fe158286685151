#include "hunt/runtime/entry/watchdog.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <charconv>
#include <string_view>

#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

/// A thread that has taken no step for less CPU time than this is assumed to be computing, and is left alone.
constexpr std::chrono::milliseconds kSampleAfter{20};
constexpr std::chrono::milliseconds kLongerThanATimeSlice{300};

/// From a thread's `stat` in /proc.
class ThreadStatus {
 public:
  explicit ThreadStatus(int thread) noexcept {
    std::array<char, 64> path{};
    char* end = path.data();
    for (const std::string_view folder : {"/proc/", "/task/"})
      end = std::to_chars(std::ranges::copy(folder, end).out, end + 24, thread).ptr;
    std::ranges::copy(std::string_view("/stat"), end);
    const long file = system_call(SYS_open, path.data(), O_RDONLY);
    const long size = system_call(SYS_read, file, bytes_.data(), bytes_.size());
    system_call(SYS_close, file);
    fields_ = {bytes_.data(), static_cast<std::size_t>(std::max(size, 0L))};
    // The fields follow the thread's name, which may contain any character.
    if (!fields_.empty()) fields_.remove_prefix(fields_.rfind(") ") + 2);
  }

  /// X, for dead, if the thread no longer exists.
  [[nodiscard]] char state() const noexcept { return fields_.empty() ? 'X' : fields_[0]; }
  [[nodiscard]] bool has_ended() const noexcept { return state() == 'X' || state() == 'Z'; }
  [[nodiscard]] long threads_in_process() const noexcept { return number(17); }
  [[nodiscard]] std::chrono::milliseconds cpu_time() const noexcept {
    return std::chrono::milliseconds((number(11) + number(12)) * 10);
  }

 private:
  [[nodiscard]] long number(int position) const noexcept {
    std::string_view rest = fields_;
    for (; position != 0 && !rest.empty(); --position)
      rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1);
    long value = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), value);
    return value;
  }

  std::array<char, 512> bytes_{};
  std::string_view fields_;
};

std::uint64_t progress_of_run() noexcept {
  return __atomic_load_n(&scheduler->outcome.steps, __ATOMIC_RELAXED) + baton->heartbeat;
}

std::optional<Answer> loss_of(const Task& task) noexcept {
  const Process& process = process_of(task);
  const ThreadStatus leader(process.id);
  std::optional<Answer> loss;
  if (leader.has_ended() && leader.threads_in_process() <= 1) {
    loss = Answer::process_ended;
  } else if (leader.has_ended() && task.is_exiting && process.threads > 1) {
    loss = Answer::thread_ended;
  } else if (ThreadStatus(task.id).state() == 'T') {
    const auto is_going = [&](const Task& other) {
      return other.process == task.process && ThreadStatus(other.id).state() != 'T';
    };
    if (find_task(is_going) == nullptr) loss = Answer::process_stopped;
  }
  // The kernel shows the new state in /proc just before it notifies the parent. Both happen under a lock that waitid
  // takes too, so the parent has been notified when this call returns.
  siginfo_t unused{};
  system_call(SYS_waitid, P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT, nullptr);
  return loss;
}

/// The run ends with its first process, and the server detects that without the watchdog.
bool ends_the_run(const Task& task, Answer loss) noexcept {
  return loss == Answer::process_ended && raw(task.process) == 0;
}

void end_uncontrolled(std::string_view reason) noexcept {
  set_reason(reason);
  scheduler->outcome.verdict = Verdict::uncontrolled;
  baton->is_run_over = true;
}

void order_take_over(const Task& lost, Answer loss) noexcept {
  Task* const survivor = find_task([&](const Task& task) {
    return &task != &lost && (loss == Answer::thread_ended || task.process != lost.process) && !loss_of(task);
  });
  if (survivor == nullptr && loss == Answer::process_stopped)
    end_uncontrolled("stops its process, and no other is left to continue it");
  if (survivor == nullptr) return;
  baton->lost_holder = slot_of(lost);
  baton->loss = loss;
  baton->holder = slot_of(*survivor);
  show_progress();
  send_command(*survivor, Command::take_over);
}

}  // namespace

bool Watchdog::look(std::chrono::microseconds interval) noexcept {
  if (const std::uint64_t progress = progress_of_run(); progress != progress_) {
    *this = {};
    progress_ = progress;
    return true;
  }
  const Task& holder = task_at(baton->holder);
  if (process_of(holder).id == 0) return false;
  // Each finding counts only if the run has made no progress meanwhile.
  const std::optional<Answer> loss = holder.vfork_child ? std::nullopt : loss_of(holder);
  if (loss && progress_of_run() == progress_ && (loss != Answer::process_stopped || holder.is_signalling)) {
    if (holder.exec_stage == ExecStage::loading) {
      end_uncontrolled(kNotLoadedReason);
    } else if (!ends_the_run(holder, *loss)) {
      order_take_over(holder, *loss);
    }
    return false;
  }
  if (baton->answer == Answer::pending) {
    const Task& asked = task_at(baton->asked);
    const std::optional<Answer> silence = asked.vfork_child ? std::nullopt : loss_of(asked);
    Answer expected = Answer::pending;
    if (silence && !ends_the_run(asked, *silence) && progress_of_run() == progress_ &&
        baton->answer.compare_exchange_strong(expected, *silence)) {
      interpose::futex_wake(&baton->answer);
    }
  }
  watch_silence(interval);
  return false;
}

void Watchdog::watch_silence(std::chrono::microseconds interval) noexcept {
  const Task& holder = task_at(baton->holder);
  const bool is_loading = holder.exec_stage == ExecStage::loading;
  const ThreadStatus status(is_loading ? process_of(holder).id : holder.id);
  if (!first_cpu_time_) first_cpu_time_ = status.cpu_time();
  const std::chrono::milliseconds time_running = status.cpu_time() - *first_cpu_time_;
  const bool is_asleep = status.state() == 'S' || status.state() == 'T';
  if (is_asleep) time_asleep_ += interval;
  if (time_running >= kLongerThanATimeSlice && scheduler->has_others_due_within(time_running))
    scheduler->outcome.has_kept_others_waiting = true;
  const Orders& orders = scheduler->region.orders;
  const std::chrono::microseconds overrun = std::max<std::chrono::microseconds>(time_running, time_asleep_) -
                                            std::chrono::milliseconds(orders.max_silence_ms);
  const bool is_too_long = overrun.count() > 0 && !orders.debugged;
  if (is_too_long && scheduler->outcome.reason[0] == '\0') {
    set_reason(is_loading              ? kNotLoadedReason
               : status.state() == 'T' ? "was stopped by a signal that it did not send itself"
               : is_asleep             ? kBlockedCallReason
                                       : kSilenceReason);
  }
  // A thread that was signalled to give up, and has not, is stuck where it cannot handle the signal.
  if (is_too_long && (is_loading || overrun > std::chrono::seconds(1)))
    return end_uncontrolled(scheduler->outcome.reason.data());
  const bool may_spin = status.state() == 'R' && (time_running >= kSampleAfter || baton->has_spun);
  baton->is_sampling = true;
  std::atomic_thread_fence(std::memory_order_seq_cst);  // Pairs with wait_out_watchdog().
  if ((is_too_long || (may_spin && !is_inside(holder))) && progress_of_run() == progress_)
    system_call(SYS_tkill, holder.id, kWatchdogSignal);
  baton->is_sampling = false;
}

}  // namespace ringside::hunt
