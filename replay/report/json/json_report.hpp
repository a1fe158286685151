#pragma once

#include <optional>
#include <ostream>
#include <string>

#include "check/replay.hpp"

namespace ringside::report {

struct JsonOptions {
  bool detail = false;              ///< Adds segments, marks, runs and waits.
  std::optional<std::string> file;  ///< Tells the objects apart when there are several.
};

/// One object on one line.
void write_json(const check::Replay& replay, const JsonOptions& options, std::ostream& output);

}  // namespace ringside::report
