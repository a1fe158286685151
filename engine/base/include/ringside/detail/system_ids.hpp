// The ids by which the operating system, and so a kernel trace, knows this thread and process.
#pragma once

#include <cstdint>

namespace ringside::detail {

std::uint32_t this_thread_id() noexcept;
std::uint32_t this_process_id() noexcept;

}  // namespace ringside::detail
