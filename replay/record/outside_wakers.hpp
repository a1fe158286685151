// What could end a sleep, apart from the threads that the recorder has met. The kernel is asked about a living thread.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ringside::record {

[[nodiscard]] bool is_alive(std::uint32_t thread);
/// Whether its process handles a signal that can come from outside. Empty when the thread is gone.
[[nodiscard]] std::optional<bool> handles_outside_signals(std::uint32_t thread);
[[nodiscard]] bool is_in_shared_memory(std::uint32_t thread, std::uintptr_t address);
/// All of its process, with those that the C library and the kernel start for timers and for I/O.
[[nodiscard]] std::vector<std::uint32_t> threads_beside(std::uint32_t thread);

}  // namespace ringside::record
