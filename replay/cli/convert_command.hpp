#pragma once

#include <string>

#include "cli/exit_status.hpp"

namespace ringside::cli {

struct ConvertOptions {
  std::string path;
  std::string output;  ///< Its extension chooses the format.
};

ExitStatus run_convert(const ConvertOptions& options);

}  // namespace ringside::cli
