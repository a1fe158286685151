#pragma once

#include <filesystem>

#include "bench/scoreboard.hpp"

namespace ringside::bench {

/// Installs Ringside in `scratch`, and measures a scope in a project that finds it there.
void measure_installed(const std::filesystem::path& scratch, Scoreboard& board);

}  // namespace ringside::bench
