#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace ringside::launch {

using Environment = std::map<std::string, std::string>;

/// The environment variables that make a program preload these Ringside libraries, ahead of any already in LD_PRELOAD.
/// Throws std::runtime_error when one is not installed.
Environment preloading(std::span<const std::string_view> libraries);

}  // namespace ringside::launch
