// What keeps the engine out of the way when its process forks or ends.
#pragma once

namespace ringside::detail {

/// Has these run at every later fork; any may be null. False where there is no such thing.
bool around_forks(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept;

/// Lives on the stack of each thread of the engine's own. A process ends with its last thread, and on Linux these do
/// not count as one.
class EngineThread {
 public:
  EngineThread() noexcept;
  EngineThread(const EngineThread&) = delete;
  EngineThread& operator=(const EngineThread&) = delete;
  ~EngineThread();
};

}  // namespace ringside::detail
