// Keeps the engine from interfering when its process forks or exits.
#pragma once

namespace ringside::detail {

/// Registers fork handlers, as pthread_atfork does; any may be null. Returns false on failure, and on Windows.
bool around_forks(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept;

/// Each thread that the engine starts keeps one of these on its stack. A process exits when its last thread does, and
/// on Linux this class keeps the engine's threads from holding the process alive.
class EngineThread {
 public:
  EngineThread() noexcept;
  EngineThread(const EngineThread&) = delete;
  EngineThread& operator=(const EngineThread&) = delete;
  ~EngineThread();
};

}  // namespace ringside::detail
