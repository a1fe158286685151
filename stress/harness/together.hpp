#pragma once

namespace ringside::stress {

using Task = void (*)(int index, void* context) noexcept;

/// Runs task(0) to task(count - 1) on TBB, each on a live thread of its own however few cores there are. None starts
/// before all have arrived.
void run_together(int count, Task task, void* context);

template <typename Body>
void run_together(int count, Body body) {
  run_together(count, [](int index, void* context) noexcept { (*static_cast<Body*>(context))(index); }, &body);
}

}  // namespace ringside::stress
