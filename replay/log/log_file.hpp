#pragma once

#include "log/fixture_script.hpp"
#include "log/log.hpp"

namespace ringside::log {

/// All that a text or binary log can hold. The script is empty unless the file is a fixture.
struct LogFile {
  Log trace;
  FixtureScript script;
};

}  // namespace ringside::log
