#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace ringside::support {

/// Called now and then during long work, if set. A total of zero means that it is not known.
using Progress = std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)>;

}  // namespace ringside::support
