#include "check/time_order.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ringside::check {

TimeOrder::TimeOrder(const log::Log& log, log::Progress progress) : log_(log), progress_(std::move(progress)) {
  std::uint32_t latest = 0;
  for (std::uint32_t index = 0; index < log.events.size(); ++index) {
    const log::Event& event = log.events[index];
    kinds_ |= 1U << raw(event.kind());
    if (event.time >= log.events[latest].time) {
      latest = index;
    } else {
      findings_.push_back({log::FindingKind::out_of_order, event.line, EventIndex{index}, EventIndex{latest}});
    }
  }
  if (findings_.empty()) return;
  sorted_.resize(log.events.size());
  std::iota(sorted_.begin(), sorted_.end(), 0);
  std::ranges::stable_sort(sorted_, {}, [&](std::uint32_t index) { return log.events[index].time; });
}

}  // namespace ringside::check
