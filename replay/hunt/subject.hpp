// What is hunted: a command, where it runs, and what counts as a pass.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hunt/options.hpp"
#include "hunt/pass_rules.hpp"

namespace ringside::hunt {

struct Subject {
  /// In a new process: moves to the folder, and sets the environment.
  void enter_surroundings() const noexcept;
  /// In a new process. If the command cannot be started, it says why on standard error and exits.
  [[noreturn]] void execute() const noexcept;

  CommandLine command;
  std::string folder;                                             ///< Empty for the current one.
  std::map<std::string, std::optional<std::string>> environment;  ///< Overrides. An empty optional unsets the variable.
  PassRules rules;
  std::function<void()> before_each_run;  ///< May be empty.
};

}  // namespace ringside::hunt
