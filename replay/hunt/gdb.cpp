#include "hunt/gdb.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <future>
#include <system_error>

#include <fmt/format.h>

namespace ringside::hunt {
namespace {

constexpr std::chrono::milliseconds kLookAgainAfter{2};

bool is_traced(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

/// The text comes from a schedule file, and any other kind of location could make gdb run a command.
bool is_file_and_line(std::string_view place) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_.-:", letter) != nullptr;
  };
  return place.find(':') != std::string_view::npos && place.front() != '-' && std::ranges::all_of(place, is_plain);
}

pid_t start_gdb(pid_t process, std::span<const std::string> breakpoints, const std::string& failed_line) {
  // The runtime uses SIGSEGV and SIGSYS itself, and raises SIGTRAP when the program really crashes with one of them.
  CommandLine words{"gdb",   "--quiet",
                    "-iex",  "set print symbol-loading off",
                    "--pid", std::to_string(process),
                    "-ex",   "handle SIGSEGV SIGSYS SIG32 nostop noprint pass",
                    "-ex",   "set print thread-events off",
                    "-ex",   "set breakpoint pending on"};
  for (const std::string& location : breakpoints) words.insert(words.end(), {"-ex", "break " + location});
  words.insert(words.end(), {"-ex", "continue"});
  if (breakpoints.empty() && is_file_and_line(failed_line))
    words.insert(words.end(), {"-ex", "frame function " + failed_line});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t gdb = 0;
  if (const int error = posix_spawnp(&gdb, "gdb", nullptr, nullptr, arguments.data(), environ))
    throw std::system_error(error, std::generic_category(), "cannot run gdb");
  return gdb;
}

void debug(const Runner& runner, std::span<const std::string> breakpoints, const std::string& failed_line) {
  const pid_t gdb = start_gdb(runner.debugged_process(), breakpoints, failed_line);
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for gdb now.
  while (!is_traced(runner.debugged_process())) {
    if (waitpid(gdb, nullptr, WNOHANG) == gdb) throw std::runtime_error("gdb did not attach to the program");
    std::this_thread::sleep_for(kLookAgainAfter);
  }
  runner.release_debugged_process();
  waitpid(gdb, nullptr, 0);
  std::signal(SIGINT, SIG_DFL);
}

}  // namespace

RunResult follow_under_gdb(Runner& runner, const Schedule& schedule, Tracing tracing, ProgramNumber program,
                           std::span<const std::string> breakpoints, const std::string& failed_line) {
  std::future<RunResult> result =
      std::async(std::launch::async, [&] { return runner.follow(schedule, tracing, program); });
  while (runner.debugged_process() == 0) {
    if (result.wait_for(kLookAgainAfter) == std::future_status::ready)
      throw std::runtime_error("the command ended without starting the program that failed in the hunt");
  }
  try {
    debug(runner, breakpoints, failed_line);
  } catch (const std::exception&) {
    runner.stop();
    throw;
  }
  return result.get();
}

}  // namespace ringside::hunt
