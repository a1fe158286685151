// The `ringside` program as a whole, on generated logs.
#pragma once

#include <cstdint>
#include <filesystem>

namespace ringside::bench {

/// The logs are written to `scratch` when first needed.
void register_replay_benchmarks(const std::filesystem::path& scratch);

/// Peak resident memory of a replay, over its number of events.
double peak_bytes_per_event(std::uint64_t events, const std::filesystem::path& scratch);

}  // namespace ringside::bench
