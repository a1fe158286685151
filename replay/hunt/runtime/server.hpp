#pragma once

namespace ringside::hunt {

/// Serves the controller until it goes away, and then exits. It returns only in the first process of each run.
void serve_runs() noexcept;

}  // namespace ringside::hunt
