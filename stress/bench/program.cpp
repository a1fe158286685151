#include "bench/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

namespace ringside::bench {

std::string built_program(const std::string& name) { return RINGSIDE_BIN_DIR "/" + name; }

long run_quietly(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) arguments[index] = words[index].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  rusage usage{};
  if (error != 0 || wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error(words[0] + " failed");
  return usage.ru_maxrss;
}

}  // namespace ringside::bench
