#include "explore/run/loops/loop_watch.hpp"

namespace ringside::explorer {

void LoopWatch::clear() {
  records_.clear();
  seen_signatures_.reset();
  period_ = 0;
  repeats_ = 0;
  has_failed_ = false;
}

void LoopWatch::arrive() {
  if (period_ != 0 && same_as_before(records_.size() - 1, period_) && cycle().front().signature == signature_) {
    ++repeats_;
    return;
  }
  repeats_ = 0;
  may_have_been_here_ = seen_signatures_[signature_ >> 54];
  period_ = may_have_been_here_ ? find_period() : 0;
  seen_signatures_[signature_ >> 54] = true;
}

std::span<const LoopWatch::Record> LoopWatch::last_round() const {
  for (std::size_t length = 1; may_have_been_here_ && length <= std::min(records_.size(), kLongestPeriod); ++length) {
    if (records_[records_.size() - length].signature == signature_) return records().last(length);
  }
  return {};
}

bool LoopWatch::same_as_before(std::size_t index, std::size_t period) const {
  return records_[index].signature == records_[index - period].signature &&
         records_[index].reply == records_[index - period].reply;
}

std::size_t LoopWatch::find_period() const {
  const std::size_t count = records_.size();
  for (std::size_t period = 1; period <= std::min(count / 2, kLongestPeriod); ++period) {
    if (records_[count - period].signature != signature_) continue;
    std::size_t matched = 0;
    while (matched < period && same_as_before(count - 1 - matched, period)) ++matched;
    if (matched == period) return period;
  }
  return 0;
}

}  // namespace ringside::explorer
