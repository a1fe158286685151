#pragma once

#include <string>

#include "log/log.hpp"

namespace ringside::check {

/// One sentence, which names both events where two conflict.
std::string message_of(const log::Finding& finding, const log::Log& log);

}  // namespace ringside::check
