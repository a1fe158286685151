// What could end a sleep, apart from the recorded threads. These read /proc, so they need a thread that is still alive.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ringside::record {

[[nodiscard]] bool is_alive(std::uint32_t thread);
/// Whether the thread's process has a handler for an asynchronous signal. Empty when the thread is gone.
[[nodiscard]] std::optional<bool> handles_outside_signals(std::uint32_t thread);
[[nodiscard]] bool is_in_shared_memory(std::uint32_t thread, std::uintptr_t address);
/// All threads of this thread's process, including those that the C library and the kernel start for timers and I/O.
[[nodiscard]] std::vector<std::uint32_t> threads_beside(std::uint32_t thread);

}  // namespace ringside::record
