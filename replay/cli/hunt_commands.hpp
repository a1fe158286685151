#pragma once

#include <string>

#include "cli/exit_status.hpp"
#include "hunt/options.hpp"

namespace ringside::cli {

/// From `I/N`. Throws std::invalid_argument.
hunt::Shard shard_from(const std::string& text);

/// From the words of --faults. Throws std::invalid_argument.
hunt::FaultKinds faults_from(const std::vector<std::string>& words);
ExitStatus run_hunt(const hunt::HuntOptions& options);
/// `hunt --json` prints an object even on exit status 2. This checks the raw arguments, since parsing may have failed.
void write_hunt_error_if_json(const std::vector<std::string_view>& words, std::string_view error);
ExitStatus run_rerun(const hunt::RerunOptions& options);

}  // namespace ringside::cli
