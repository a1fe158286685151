#include "bench/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace ringside::bench {

std::string built_program(const std::string& name) { return RINGSIDE_BIN_DIR "/" + name; }

Program::Program(std::vector<std::string> words, Output output) : name_(words.front()) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) arguments[index] = words[index].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output == Output::discarded) posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error(name_ + " could not be started");
}

Program::~Program() {
  if (id_ == 0) return;
  kill(id_, SIGTERM);
  waitpid(id_, nullptr, 0);
}

Usage Program::wait() {
  const pid_t child = std::exchange(id_, 0);
  int status = 0;
  rusage usage{};
  if (child == 0 || wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error(name_ + " failed");
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss};
}

Usage Program::stop() {
  if (id_ != 0) kill(id_, SIGTERM);
  return wait();
}

}  // namespace ringside::bench
