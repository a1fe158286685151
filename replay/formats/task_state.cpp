#include "formats/task_state.hpp"

#include "log/text/fields.hpp"

namespace ringside::formats {

SwitchReason linux_reason(std::uint64_t mask, bool is_recent_kernel) {
  if (mask == 0x40 && is_recent_kernel) return SwitchReason::sleep;
  if (mask == 0x80 || (mask & 0x402) == 0x402 || (mask & 0x1) != 0) return SwitchReason::sleep;
  if ((mask & 0x2) != 0) return SwitchReason::io;
  if ((mask & 0xC) != 0) return SwitchReason::stopped;
  if ((mask & 0x70) != 0) return SwitchReason::exited;
  if (mask == 0x200) return SwitchReason::sleep;
  const bool runnable = mask == 0 || mask == 0x100 || mask == 0x400 || mask == 0x800 || mask == 0x1000;
  return runnable ? SwitchReason::preempted : SwitchReason::unknown;
}

SwitchReason linux_reason(std::string_view state) {
  if (const std::optional<std::uint64_t> mask = log::to_number<std::uint64_t>(state)) return linux_reason(*mask, false);
  switch (state.empty() ? '?' : state[0]) {
    case 'R': return SwitchReason::preempted;
    case 'S':
    case 'I':
    case 'P': return SwitchReason::sleep;
    // D|N is how kernels before 4.14 print an idle worker.
    case 'D': return state.find('N') == std::string_view::npos ? SwitchReason::io : SwitchReason::sleep;
    case 'T':
    case 't': return SwitchReason::stopped;
    case 'X':
    case 'x':
    case 'Z': return SwitchReason::exited;
    default: return SwitchReason::unknown;
  }
}

}  // namespace ringside::formats
