#pragma once

#include <set>
#include <string>
#include <vector>

#include "hunt/subject.hpp"

namespace ringside::hunt {

/// One test of a suite. The sets are CTest's properties of the same names.
struct Test {
  /// Such a test is run once and not hunted, as CTest would run it, since it need not work a second time.
  [[nodiscard]] bool serves_a_fixture() const noexcept { return !fixtures_setup.empty() || !fixtures_cleanup.empty(); }

  std::string name;
  Subject subject;
  CommandLine selecting_command;  ///< What a user types to run it alone.
  bool is_ctests = false;
  bool is_disabled = false;
  bool runs_serially = false;
  std::vector<std::string> required_files;
  std::set<std::string> resource_locks;
  std::set<std::string> depends;
  std::set<std::string> fixtures_required;
  std::set<std::string> fixtures_setup;
  std::set<std::string> fixtures_cleanup;
};

using Suite = std::vector<Test>;

}  // namespace ringside::hunt
