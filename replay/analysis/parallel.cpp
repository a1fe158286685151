#include "analysis/parallel.hpp"

#include <optional>

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

namespace ringside::analysis {

std::size_t worker_count() {
#ifdef __SANITIZE_THREAD__
  return 1;  // Debian's TBB is not instrumented, so ThreadSanitizer would report its hand-offs.
#else
  return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
#endif
}

void limit_workers(std::size_t count) {
  static std::optional<tbb::global_control> limit;
  limit.emplace(tbb::global_control::max_allowed_parallelism, count);
}

void run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) return task(0);
  tbb::parallel_for(std::size_t{0}, count, task);
}

}  // namespace ringside::analysis
