#pragma once

namespace ringside {

/// Called, while it is set, each time this thread allocates a writer or a lane.
extern thread_local void (*on_allocation)();

}  // namespace ringside
