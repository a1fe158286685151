#include "hunt/runtime/entry/server.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>

#include "hunt/runtime/entry/watchdog.hpp"
#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/outside.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

/// Sent when the controller dies, in whatever way, and when the controller wants to stop early.
constexpr int kStopSignal = SIGTERM;
constexpr SignalBits kServersSignals = bit_of(SIGCHLD) | bit_of(kServerSignal) | bit_of(kStopSignal);

void kill_own_children() noexcept {
  std::array<char, 4096> text{};
  const long file = system_call(SYS_open, "/proc/thread-self/children", O_RDONLY);
  const char* const end = text.data() + std::max(system_call(SYS_read, file, text.data(), text.size()), 0L);
  system_call(SYS_close, file);
  int child = 0;
  for (const char* next = text.data(); next < end; ++next) {
    next = std::from_chars(next, end, child).ptr;
    // A number with no space after it may have been cut off.
    if (next < end) system_call(SYS_kill, child, SIGKILL);
  }
}

/// The server is a subreaper and adopts orphans, so this reaches every descendant,
/// even one that has left the process group.
void end_all_processes(int first) noexcept {
  system_call(SYS_kill, -first, SIGKILL);
  for (long result = 0; (result = system_call(SYS_wait4, -1, nullptr, WNOHANG | __WALL, nullptr)) != -ECHILD;) {
    if (result != 0) continue;
    kill_own_children();
    interpose::sleep_really(std::chrono::microseconds(50));
  }
}

void take_status(const siginfo_t& ending) noexcept {
  Outcome& outcome = scheduler->outcome;
  if (baton->is_run_over) return;
  if (task_that_loads(ending.si_pid) != nullptr) {
    set_reason(kNotLoadedReason);
    outcome.verdict = Verdict::uncontrolled;
    return;
  }
  outcome.status = ending.si_status;
  if (ending.si_code != CLD_EXITED) {
    outcome.verdict = Verdict::signal;
  } else if (ending.si_status != 0 && ending.si_status != kSkippedStatus) {
    outcome.verdict = Verdict::exit;
  }
}

/// Returns false when the controller has gone.
bool pass_question_on(Region& region) noexcept {
  char byte = RaceQuestion::kQuestion;
  if (system_call(SYS_sendto, region.channel, &byte, 1, MSG_NOSIGNAL) != 1 ||
      system_call(SYS_read, region.channel, &byte, 1) != 1)
    return false;
  region.question.stage = byte != 0 ? RaceQuestion::Stage::suppressed : RaceQuestion::Stage::not_suppressed;
  interpose::futex_wake(&region.question.stage);
  return true;
}

/// Returns false when told to stop.
bool watch(int first) noexcept {
  // A thread that is about to die while it has the baton signals the server, which then polls more often for a while.
  constexpr int kCloseLooks = 100;
  int close_looks = 0;
  for (Watchdog watchdog; !baton->is_run_over;) {
    const std::chrono::microseconds interval{close_looks > 0 ? 20 : 1000};
    const timespec limit = interpose::to_timespec(interval);
    const long signal = system_call(SYS_rt_sigtimedwait, &kServersSignals, nullptr, &limit, sizeof(SignalBits));
    if (signal == kStopSignal) return false;
    if (scheduler->region.question.stage == RaceQuestion::Stage::asked && !pass_question_on(scheduler->region))
      return false;
    // The process stays a zombie for now, so that its id, which is also the process group's, cannot be reused.
    siginfo_t ending{};
    system_call(SYS_waitid, P_PID, first, &ending, WEXITED | WNOHANG | WNOWAIT, nullptr);
    if (ending.si_pid == first) {
      take_status(ending);
      break;
    }
    const bool has_moved = watchdog.look(signal < 0 ? interval : std::chrono::microseconds{});
    close_looks = signal == kServerSignal ? kCloseLooks : has_moved ? 0 : close_looks - 1;
  }
  return true;
}

}  // namespace

void serve_runs(Region& region) noexcept {
  region.server = static_cast<int>(system_call(SYS_getpid));
  const SignalBits programs_mask = interpose::change_signal_mask(SIG_BLOCK, kServersSignals);
  system_call(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
  remember_hunts_descriptors();
  const int channel = region.channel;
  const long input_start = system_call(SYS_lseek, 0, 0, SEEK_CUR);
  char byte = 0;
  while (system_call(SYS_sendto, channel, &byte, 1, MSG_NOSIGNAL) == 1 &&
         system_call(SYS_read, channel, &byte, 1) == 1) {
    system_call(SYS_lseek, 0, input_start, SEEK_SET);
    prepare_run();
    const int first = _Fork();
    if (first == 0) {
      system_call(SYS_setpgid, 0, 0);
      system_call(SYS_close, channel);
      interpose::change_signal_mask(SIG_SETMASK, programs_mask);
      return;
    }
    if (first < 0) break;
    const bool goes_on = watch(first);
    end_all_processes(first);
    if (!goes_on) break;
    conclude_run();
  }
  system_call(SYS_exit_group, 0);
}

}  // namespace ringside::hunt
