// The ids by which the operating system, and so a kernel trace, knows this thread and process.
#pragma once

#include <cstdint>

namespace ringside::detail {

std::uint32_t this_thread_id() noexcept;
std::uint32_t this_process_id() noexcept;
/// Has `handler` run in the child of every later fork. False where there is no such thing.
bool in_forked_children(void (*handler)()) noexcept;

}  // namespace ringside::detail
