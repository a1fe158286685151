#pragma once

#include <filesystem>

#include "bench/scoreboard.hpp"

namespace ringside::bench {

/// The CPU time of memcached and its recorder together, over that of memcached alone; and the size of the recording.
void measure_recorder(const std::filesystem::path& scratch, Scoreboard& board);

}  // namespace ringside::bench
