#pragma once

#include "check/replay.hpp"
#include "support/json_writer.hpp"

namespace ringside::report {

/// The members that the page's overview and tables read. Each table has its first rows, and how many it has in all.
void write_tables(const check::Replay& replay, support::JsonWriter& json);

}  // namespace ringside::report
