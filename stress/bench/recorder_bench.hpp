#pragma once

#include <filesystem>

#include "bench/scoreboard.hpp"

namespace ringside::bench {

/// memcached's CPU time with and without the recorder, and the size of its recording.
void measure_recorder(const std::filesystem::path& scratch, Scoreboard& board);

}  // namespace ringside::bench
