#pragma once

#include <filesystem>

namespace ringside::bench {

/// Scopes that a capture streams to a file in `scratch`.
void register_streaming_benchmark(const std::filesystem::path& scratch);

}  // namespace ringside::bench
