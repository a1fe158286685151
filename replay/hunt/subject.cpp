#include "hunt/subject.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace ringside::hunt {

void Subject::enter_surroundings() const noexcept {
  if (!folder.empty() && chdir(folder.c_str()) != 0) {
    dprintf(STDERR_FILENO, "%s: %s\n", folder.c_str(), std::strerror(errno));
    _exit(127);
  }
  if (!folder.empty()) setenv("PWD", folder.c_str(), 1);
  for (const auto& [name, value] : environment)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
}

void Subject::execute() const noexcept {
  CommandLine words = command;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(arguments[0], arguments.data());
  dprintf(STDERR_FILENO, "%s\n", std::strerror(errno));
  _exit(127);
}

}  // namespace ringside::hunt
