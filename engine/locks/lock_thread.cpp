#include <ringside/lock_thread.hpp>

#include <algorithm>

namespace ringside {

std::optional<Time> LockThread::waiting_since() const noexcept {
  if (!has(kWants)) return std::nullopt;
  if (!has(kWantsShared)) return exclusive_wait_start_;
  if (!has(kWantsExclusive)) return shared_wait_start_;
  return std::min(exclusive_wait_start_, shared_wait_start_);
}

std::optional<Segment> LockThread::next_blocking(EventIndex from) const noexcept {
  return next_in_state(LockState::blocking, blocking_blocks_, from);
}

std::optional<Segment> LockThread::next_waiting(EventIndex from) const noexcept {
  return next_in_state(LockState::waiting, waiting_blocks_, from);
}

std::optional<Mark> LockThread::next_mark(EventIndex from) const noexcept {
  const Mark* const found = std::ranges::lower_bound(marks_, from, {}, &Mark::event);
  if (found == marks_.end()) return std::nullopt;
  return *found;
}

std::optional<Segment> LockThread::next_in_state(LockState state, std::span<const std::uint32_t> blocks,
                                                 EventIndex from) const noexcept {
  const std::uint32_t first =
      static_cast<std::uint32_t>(std::ranges::lower_bound(segments_, from, {}, &Segment::from) - segments_.begin());
  // At most two blocks are scanned: the first block's matches may all lie before `first`, but the second's cannot.
  for (const std::uint32_t block :
       std::span(std::ranges::lower_bound(blocks, first / kSegmentsPerBlock), blocks.end())) {
    const std::uint32_t block_end = std::min((block + 1) * kSegmentsPerBlock, segments_.size());
    for (std::uint32_t index = std::max(first, block * kSegmentsPerBlock); index < block_end; ++index) {
      if (segments_[index].state() == state) return segments_[index];
    }
  }
  return std::nullopt;
}

}  // namespace ringside
