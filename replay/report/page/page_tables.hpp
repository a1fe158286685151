#pragma once

#include "check/replay.hpp"
#include "support/json_writer.hpp"

namespace ringside::report {

/// Writes the members that the page's overview and tables read. Each table has its first rows, and its total row count.
void write_tables(const check::Replay& replay, support::JsonWriter& json);

}  // namespace ringside::report
