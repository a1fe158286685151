// The timeline's data. Its size is bounded whatever the log: the longest spans and the longest waits stay exact, each
// within a budget of its own, and the rest are summed into buckets of time.
#pragma once

#include "analysis/analysis.hpp"
#include "support/json_writer.hpp"

namespace ringside::report {

/// Writes the members of the object that web/timeline_data.js reads.
void write_timeline(const analysis::Analysis& analysis, support::JsonWriter& json);

}  // namespace ringside::report
