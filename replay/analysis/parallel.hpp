#pragma once

#include <cstddef>
#include <functional>

namespace ringside::analysis {

/// How many tasks can run at once.
std::size_t worker_count();
/// Applies for the rest of the process. By default there is one worker for each CPU.
void limit_workers(std::size_t count);

/// Runs task(0) to task(count - 1) on TBB, and passes on an exception. A single task runs on the calling thread.
void run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace ringside::analysis
