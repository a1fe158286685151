#include "hunt/search/plain_run.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>

namespace ringside::hunt {
namespace {

constexpr off_t kMostOutput = 64 << 20;

[[noreturn]] void become_plain_run(const Subject& subject, const StandardInput& input, int output,
                                   bool drops_errors) noexcept {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGXFSZ, SIG_DFL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  input.become_input(nothing);
  dup2(output, STDOUT_FILENO);
  dup2(drops_errors ? nothing : output, STDERR_FILENO);
  subject.enter_surroundings();
  subject.execute();
}

}  // namespace

PlainRun run_plainly(const Subject& subject, const StandardInput& input, const PlainRunOptions& options) {
  if (subject.before_each_run) subject.before_each_run();
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  // The output goes to a file, since a server that is left running would block on a full pipe.
  const int output = memfd_create("output", MFD_CLOEXEC);
  const pid_t child = output < 0 ? -1 : fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start the command");
  if (child == 0) become_plain_run(subject, input, output, options.drops_errors);
  const auto is_late = [&] {
    return (options.limit && std::chrono::steady_clock::now() - start >= *options.limit) ||
           (options.budget != nullptr && options.budget->is_over(Budget::Phase::last_runs));
  };
  siginfo_t ending{};
  while (waitid(P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0 && !is_late())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (ending.si_pid == 0 || !options.leaves_descendants) kill(-child, SIGKILL), kill(child, SIGKILL);
  waitpid(child, nullptr, 0);

  PlainRun run;
  run.output.resize(static_cast<std::size_t>(std::clamp<off_t>(lseek(output, 0, SEEK_END), 0, kMostOutput)));
  run.output.resize(
      static_cast<std::size_t>(std::max<ssize_t>(pread(output, run.output.data(), run.output.size(), 0), 0)));
  close(output);
  run.outcome.now = std::chrono::steady_clock::now() - start;
  run.outcome.status = ending.si_status;
  run.outcome.verdict = ending.si_pid == 0             ? Verdict::hang
                        : ending.si_code == CLD_EXITED ? Verdict::exit
                                                       : Verdict::signal;
  subject.rules.judge(run.outcome, run.output);
  return run;
}

}  // namespace ringside::hunt
