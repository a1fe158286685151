// A lane: a ring with one writer, which therefore needs no locked instruction.
//
// The *head* counts the records written, and record p lives in slot p mod capacity. The writer stores a record and
// then raises the head. It never looks at a reader, so under pressure the oldest records are overwritten.
//
// A reader owns nothing. It reads the head, copies records below it, and reads the head again. While the head is h the
// writer may be overwriting record h - capacity, so that one and all before it are counted as lost, and the rest are
// whole. A lane thus holds its newest capacity - 1 records.
//
// The memory is the caller's, and may be shared between processes.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

#include <ringside/types.hpp>

namespace ringside::detail {

/// Raw ticks, and two words that mean nothing to the lane.
struct LaneRecord {
  Ticks ticks{};
  std::uint64_t what = 0;
  std::uint64_t who = 0;
};

struct LaneSlot {
  std::atomic<Ticks> ticks;
  std::atomic<std::uint64_t> what;
  std::atomic<std::uint64_t> who;
};

struct Lane {
  std::atomic<std::uint64_t>* head = nullptr;
  LaneSlot* slots = nullptr;
  std::uint64_t capacity = 0;  ///< A power of two.
};

class LaneWriter {
 public:
  constexpr LaneWriter() noexcept = default;
  /// Continues from the lane's head. The previous writer's last push() must happen before this call.
  explicit LaneWriter(const Lane& lane) noexcept
      : head_(lane.head), slots_(lane.slots), mask_(lane.capacity - 1), next_(head_->load(std::memory_order_relaxed)) {}

  [[nodiscard]] std::uint64_t position() const noexcept { return next_; }

  /// For events recorded next to a lock operation. The lock's atomic instruction waits for earlier stores, so a cache
  /// miss in push() would stall it.
  void prefetch() const noexcept { __builtin_prefetch(&slots_[(next_ + kPrefetchedSlots) & mask_], 1); }

  void push(const LaneRecord& record) noexcept {
    const std::uint64_t position = next_++;
    std::atomic<std::uint64_t>& head = *head_;
    LaneSlot& slot = slots_[position & mask_];
    // Release: pairs with the copy in read(). A reader that sees one of these also sees the head before them.
    slot.ticks.store(record.ticks, std::memory_order_release);
    slot.what.store(record.what, std::memory_order_release);
    slot.who.store(record.who, std::memory_order_release);
    // Release: pairs with written().
    head.store(position + 1, std::memory_order_release);
  }

 private:
  static constexpr std::uint64_t kPrefetchedSlots = 32;

  std::atomic<std::uint64_t>* head_ = nullptr;
  LaneSlot* slots_ = nullptr;
  std::uint64_t mask_ = 0;
  std::uint64_t next_ = 0;  ///< A copy of the head, on a cache line that no reader touches.
};

class LaneReader {
 public:
  struct Batch {
    std::uint64_t lost = 0;  ///< Overwritten just before `records`.
    std::span<const LaneRecord> records;
  };

  explicit LaneReader(const Lane& lane) noexcept : lane_(lane) {}

  [[nodiscard]] std::uint64_t position() const noexcept { return next_; }
  // Acquire: pairs with the last store in push().
  [[nodiscard]] std::uint64_t written() const noexcept { return lane_.head->load(std::memory_order_acquire); }

  /// Advances by at least one record. `end` must be a result of written() that is greater than position().
  Batch read(std::uint64_t end, std::span<LaneRecord> buffer) noexcept {
    const std::uint64_t from = next_;
    const std::uint64_t first = std::clamp(oldest_whole(), from, end);
    next_ = std::min<std::uint64_t>(end, first + buffer.size());
    // Copies of the members, which the compiler would have to load again after each acquire.
    const LaneSlot* const slots = lane_.slots;
    const std::uint64_t mask = lane_.capacity - 1;
    std::uint64_t position = first;
    for (LaneRecord& copy : buffer.first(next_ - first)) {
      __builtin_prefetch(&slots[std::min(position + kPrefetchedSlots, end - 1) & mask]);
      const LaneSlot& slot = slots[position++ & mask];
      // Acquire: pairs with push(), and keeps the second look at the head after the copy.
      const Ticks ticks = slot.ticks.load(std::memory_order_acquire);
      const std::uint64_t what = slot.what.load(std::memory_order_acquire);
      const std::uint64_t who = slot.who.load(std::memory_order_acquire);
      copy = {ticks, what, who};
    }
    const std::uint64_t kept = std::clamp(oldest_whole(), first, next_);
    return {kept - from, buffer.subspan(kept - first, next_ - kept)};
  }

 private:
  static constexpr std::uint64_t kPrefetchedSlots = 64;

  [[nodiscard]] std::uint64_t oldest_whole() const noexcept {
    const std::uint64_t head = lane_.head->load(std::memory_order_relaxed);
    return head < lane_.capacity ? 0 : head - lane_.capacity + 1;
  }

  Lane lane_;
  std::uint64_t next_ = 0;
};

}  // namespace ringside::detail
