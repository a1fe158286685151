#pragma once

#include <string>
#include <vector>

#include "cli/exit_status.hpp"

namespace ringside::cli {

struct ShrinkOptions {
  std::string path;
  std::vector<std::string> fail_on;  ///< With none, the log's first failure is kept.
  std::string output;
};

ExitStatus run_shrink(const ShrinkOptions& options);

}  // namespace ringside::cli
