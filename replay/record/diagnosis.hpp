#pragma once

#include <string>

namespace ringside::record {

/// Why a command ran without loading the recorder, and what to do about it.
std::string why_not_recorded(const std::string& command);

}  // namespace ringside::record
