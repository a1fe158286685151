#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ringside::report {

/// Shortens a name to about `longest` bytes. A C++ name keeps its member, file and line: bracketed text is cut first,
/// then the middle. web/text.js does the same where there is less room.
std::string shortened(std::string_view name, std::size_t longest);

}  // namespace ringside::report
