#pragma once

#include <filesystem>

#include "bench/scoreboard.hpp"

namespace ringside::bench {

/// The CPU time of memcached and its recorder together, over that of memcached alone; and the size of the recording.
void measure_recorded_memcached(const std::filesystem::path& scratch, Scoreboard& board);
/// The same for RocksDB's db_bench, and for a loop that does nothing but lock.
void measure_recorded_commands(const std::filesystem::path& scratch, Scoreboard& board);

}  // namespace ringside::bench
