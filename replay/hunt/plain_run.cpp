#include "hunt/plain_run.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

namespace ringside::hunt {
namespace {

constexpr std::chrono::seconds kLongestPlainRun{10};

[[noreturn]] void become_command(char* const* arguments, const StandardInput& input) noexcept {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGXFSZ, SIG_DFL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  input.become_input(nothing);
  dup2(nothing, STDOUT_FILENO);
  dup2(nothing, STDERR_FILENO);
  execvp(arguments[0], arguments);
  _exit(127);
}

}  // namespace

bool passes_unhunted(const CommandLine& command, const StandardInput& input, const Budget& budget) {
  CommandLine words = command;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const std::chrono::steady_clock::time_point limit = std::chrono::steady_clock::now() + kLongestPlainRun;
  const pid_t child = fork();
  if (child == 0) become_command(arguments.data(), input);
  siginfo_t ending{};
  while (child > 0 && waitid(P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0 &&
         std::chrono::steady_clock::now() < limit && !budget.is_over(Budget::Phase::last_runs))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (child > 0) kill(-child, SIGKILL), kill(child, SIGKILL), waitpid(child, nullptr, 0);
  return ending.si_code == CLD_EXITED && ending.si_status == 0;
}

}  // namespace ringside::hunt
