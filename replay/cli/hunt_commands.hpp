#pragma once

#include <string>

#include "cli/exit_status.hpp"
#include "hunt/options.hpp"

namespace ringside::cli {

/// From `I/N`. Throws std::invalid_argument.
hunt::Shard shard_from(const std::string& text);

ExitStatus run_hunt(const hunt::HuntOptions& options);
ExitStatus run_rerun(const hunt::RerunOptions& options);

}  // namespace ringside::cli
