#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/exit_status.hpp"
#include "cli/filter.hpp"

namespace ringside::cli {

struct ReplayOptions {
  std::vector<std::string> paths;  ///< Files, folders, or `-` for standard input.
  std::vector<std::string> fail_on;
  std::string suppressions;  ///< A file, or empty.
  Filter filter;
  bool json = false;
  bool detail = false;
  bool update = false;
  std::size_t top = 10;
};

ExitStatus run_replay(const ReplayOptions& options);

}  // namespace ringside::cli
