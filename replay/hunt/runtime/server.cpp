#include "hunt/runtime/server.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "hunt/runtime/census.hpp"
#include "hunt/runtime/descriptors.hpp"
#include "hunt/runtime/following.hpp"
#include "hunt/runtime/hooks/real.hpp"
#include "hunt/runtime/steering.hpp"
#include "hunt/runtime/verdict.hpp"
#include "hunt/runtime/watchdog.hpp"

namespace ringside::hunt {
namespace {

/// Comes when the controller dies, in whatever way, and when it wants to stop early.
constexpr int kStopSignal = SIGTERM;
constexpr SignalBits kServersSignals = bit_of(SIGCHLD) | bit_of(kVerdictSignal) | bit_of(kStopSignal);

void reset_run() noexcept {
  std::memset(region->scheduler.data(), 0, offsetof(Run, threads));
  Findings& findings = region->findings;
  findings.outcome = {};
  findings.sites.size = findings.pairs.size = findings.racing.size = findings.choices.size = 0;
  findings.modules.size = findings.notes.size = findings.turns.size = 0;
  run().next_deadline = kNever;
  run().turn.ending = Ending::last;
  if (region->orders.plan) start_steering();
  admit(reserve_process());
}

void kill_own_children() noexcept {
  std::array<char, 4096> text{};
  const long file = system_call(SYS_open, "/proc/thread-self/children", O_RDONLY);
  const char* const end = text.data() + std::max(system_call(SYS_read, file, text.data(), text.size()), 0L);
  system_call(SYS_close, file);
  int child = 0;
  for (const char* next = text.data(); next < end; ++next) {
    next = std::from_chars(next, end, child).ptr;
    // Only a number with its space is whole.
    if (next < end) system_call(SYS_kill, child, SIGKILL);
  }
}

/// Orphans come to the server, so this reaches every descendant, even one that has left the process group.
void end_all_processes(int first) noexcept {
  system_call(SYS_kill, -first, SIGKILL);
  for (long result = 0; (result = system_call(SYS_wait4, -1, nullptr, WNOHANG | __WALL, nullptr)) != -ECHILD;) {
    if (result != 0) continue;
    kill_own_children();
    sleep_really(std::chrono::microseconds(50));
  }
}

void take_status(const siginfo_t& ending) noexcept {
  if (run().is_over) return;
  if (run().processes[0].is_executing) {
    set_reason(kNotLoadedReason);
    outcome().verdict = Verdict::uncontrolled;
    return;
  }
  outcome().status = ending.si_status;
  if (ending.si_code != CLD_EXITED) {
    outcome().verdict = Verdict::signal;
  } else if (ending.si_status != 0) {
    outcome().verdict = Verdict::exit;
  }
}

/// Returns false when told to stop.
bool watch(int first) noexcept {
  constexpr timespec kInterval{0, 1'000'000};
  for (Watchdog watchdog; !run().is_over;) {
    const long signal = system_call(SYS_rt_sigtimedwait, &kServersSignals, nullptr, &kInterval, sizeof(SignalBits));
    if (signal == kStopSignal) return false;
    // It stays a zombie for now, so that its id, which is the group's, cannot go to another process.
    siginfo_t ending{};
    system_call(SYS_waitid, P_PID, first, &ending, WEXITED | WNOHANG | WNOWAIT, nullptr);
    if (ending.si_pid == first) {
      take_status(ending);
      break;
    }
    if (signal < 0) watchdog.look();
  }
  return true;
}

}  // namespace

void serve_runs() noexcept {
  region->server = static_cast<int>(system_call(SYS_getpid));
  const SignalBits programs_mask = change_signal_mask(SIG_BLOCK, kServersSignals);
  system_call(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
  remember_hunts_descriptors();
  const int channel = region->channel;
  const long input_start = system_call(SYS_lseek, 0, 0, SEEK_CUR);
  char byte = 0;
  while (system_call(SYS_sendto, channel, &byte, 1, MSG_NOSIGNAL) == 1 &&
         system_call(SYS_read, channel, &byte, 1) == 1) {
    system_call(SYS_lseek, 0, input_start, SEEK_SET);
    reset_run();
    const int first = RINGSIDE_REAL(_Fork)();
    if (first == 0) {
      system_call(SYS_setpgid, 0, 0);
      system_call(SYS_close, channel);
      change_signal_mask(SIG_SETMASK, programs_mask);
      return;
    }
    if (first < 0) break;
    const bool goes_on = watch(first);
    end_all_processes(first);
    if (!goes_on) break;
    region->findings.turns.push(run().turn);
    if (!region->orders.plan) finish_following();
  }
  system_call(SYS_exit_group, 0);
}

}  // namespace ringside::hunt
