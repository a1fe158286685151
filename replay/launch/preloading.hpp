#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace ringside::launch {

using Environment = std::map<std::string, std::string>;

/// The variables that have a program load these libraries of Ringside's, ahead of any that it preloads already.
/// Throws std::runtime_error when one is not installed.
Environment preloading(std::span<const std::string_view> libraries);

}  // namespace ringside::launch
