#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ringside::report {

/// About `longest` bytes at most. A C++ name keeps its member, file and line: what is in brackets goes first, and then
/// the middle. web/text.js does the same for narrower places.
std::string shortened(std::string_view name, std::size_t longest);

}  // namespace ringside::report
