// The shared sample ring: a fixed number of slots for any number of writers and readers. It never blocks, and never
// allocates after construction.
//
// Terms. One counter hands out *positions*; position p belongs to slot p mod capacity. A writer *reserves* a position,
// *claims* its slot, and *publishes* a sample there. A reader *visits* the slots beside the writers.
//
// States. Each slot has one word, (position + 1) * 2 + busy:
//
//     0  --claim p-->  busy with p  --publish-->  holds p  --claim q > p-->  busy with q  ...
//                          '--abandon--> the word from before the claim
//
// Ownership. A successful claim owns the slot's payload until it is published or abandoned, and only publishing writes
// the payload. Readers own nothing: they read the word, copy the payload, and read the word again. A committed word
// names one payload for ever, so two equal readings prove that the copy is whole.
//
// Under pressure the ring loses samples, never time. A claim tries once; when it finds the slot busy, or finds that
// the writer stalled for so long that a later position got there first, it is refused and counted as dropped. A
// reader skips a slot that is being written. The oldest samples are overwritten without being counted.
#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include <ringside/sample.hpp>

namespace ringside {

class Ring {
  struct Slot;

 public:
  static constexpr std::uint64_t kMaxCapacity = std::uint64_t{1} << 26;

  /// The right to publish once. Destroying it unpublished frees the slot and counts a drop.
  class [[nodiscard]] Claim {
   public:
    Claim(Claim&& other) noexcept
        : ring_(other.ring_),
          slot_(std::exchange(other.slot_, nullptr)),
          previous_word_(other.previous_word_),
          position_(other.position_),
          refusal_(other.refusal_) {}
    Claim& operator=(Claim&&) = delete;
    ~Claim() {
      if (slot_ != nullptr) abandon();
    }

    /// Whether it owns a slot: it was granted, and has not been published or moved from.
    explicit operator bool() const noexcept { return slot_ != nullptr; }
    [[nodiscard]] Refusal refusal() const noexcept { return refusal_; }
    [[nodiscard]] std::uint64_t position() const noexcept { return position_; }

    /// Returns false, and writes nothing, when the claim owns no slot.
    bool publish(const Sample& sample) && noexcept {
      Slot* const slot = std::exchange(slot_, nullptr);
      if (slot == nullptr) return false;
      slot->write(sample);
      // Release: pairs with the first load in visit(), and with the next claim's compare-exchange.
      slot->word.store(committed_word(position_), std::memory_order_release);
      return true;
    }

   private:
    friend class Ring;
    Claim(Ring& ring, Slot* slot, std::uint64_t previous_word, std::uint64_t position, Refusal refusal) noexcept
        : ring_(&ring), slot_(slot), previous_word_(previous_word), position_(position), refusal_(refusal) {}

    void abandon() noexcept {
      // Release: hands the previous sample, acquired by the claim, on to the first load in visit().
      slot_->word.store(previous_word_, std::memory_order_release);
      ring_->count_drop();
    }

    Ring* ring_;
    Slot* slot_;
    std::uint64_t previous_word_;
    std::uint64_t position_;
    Refusal refusal_;
  };

  /// A position whose slot is not claimed yet. Destroying it unclaimed counts a drop.
  class [[nodiscard]] Reservation {
   public:
    Reservation(Reservation&& other) noexcept
        : ring_(other.ring_), position_(other.position_), spent_(std::exchange(other.spent_, true)) {}
    Reservation& operator=(Reservation&&) = delete;
    ~Reservation() {
      if (!spent_) ring_->count_drop();
    }

    [[nodiscard]] std::uint64_t position() const noexcept { return position_; }

    /// A position is claimed once: a second attempt is refused as lapped, and is not counted.
    Claim claim() && noexcept {
      if (std::exchange(spent_, true)) return {*ring_, nullptr, 0, position_, Refusal::lapped};
      return ring_->claim_at(position_);
    }

   private:
    friend class Ring;
    Reservation(Ring& ring, std::uint64_t position) noexcept : ring_(&ring), position_(position) {}

    Ring* ring_;
    std::uint64_t position_;
    bool spent_ = false;
  };

  /// A capacity that is zero, is not a power of two, exceeds kMaxCapacity or cannot be allocated gives an inert ring,
  /// which drops every sample.
  /// Positions count from `first_position`, which is at most kLastRingPosition + 1.
  explicit Ring(std::uint64_t capacity, std::uint64_t first_position = 0) noexcept
      : slots_(is_usable(capacity) ? new(std::nothrow) Slot[capacity] : nullptr),
        capacity_(slots_ == nullptr ? 0 : capacity),
        first_position_(std::min(first_position, kLastRingPosition + 1)),
        next_position_(first_position_) {
    static_assert(sizeof(Slot) == kCacheLine && alignof(Slot) == kCacheLine, "a slot must not straddle cache lines");
    static_assert(offsetof(Ring, next_position_) == kCacheLine && offsetof(Ring, dropped_) == 2 * kCacheLine,
                  "each counter needs a cache line of its own, apart from the read-only fields");
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() { delete[] slots_; }

  /// Zero for an inert ring.
  [[nodiscard]] std::uint64_t capacity() const noexcept { return capacity_; }

  Reservation reserve() noexcept { return {*this, next_position_.fetch_add(1, std::memory_order_relaxed)}; }
  Claim claim() noexcept { return reserve().claim(); }

  /// Calls `visitor(sample, position)` for each committed sample, from the slot that the next position would use.
  template <std::invocable<const Sample&, std::uint64_t> Visitor>
  VisitCounters visit(Visitor&& visitor) const {
    const std::uint64_t next = next_position_.load(std::memory_order_relaxed);
    const std::uint64_t used = std::min(next - first_position_, capacity_);
    VisitCounters counters;
    for (std::uint64_t position = next - used; position != next; ++position) {
      const Slot& slot = slot_of(position);
      // Acquire: pairs with the commit in publish() and with abandon(), so the payload is no older than the word.
      const std::uint64_t word = slot.word.load(std::memory_order_acquire);
      if (word == kEmptyWord) continue;
      if (is_busy(word)) {
        ++counters.busy;
        continue;
      }
      const Sample sample = slot.read();
      if (slot.word.load(std::memory_order_relaxed) != word) {
        ++counters.rejected;
        continue;
      }
      ++counters.yielded;
      visitor(sample, position_in(word));
    }
    return counters;
  }

  [[nodiscard]] RingCounters counters() const noexcept {
    const std::uint64_t dropped = dropped_.load(std::memory_order_relaxed);
    const std::uint64_t claims = next_position_.load(std::memory_order_relaxed) - first_position_;
    return {claims, dropped, std::min(claims - std::min(dropped, claims), capacity_)};
  }

  /// Empties the ring and zeroes its counters. No reservation, claim or visit may be open.
  void reset() noexcept {
    const std::uint64_t next = next_position_.load(std::memory_order_relaxed);
    for (std::uint64_t position = next - std::min(next - first_position_, capacity_); position != next; ++position) {
      slot_of(position).word.store(kEmptyWord, std::memory_order_relaxed);
    }
    next_position_.store(first_position_, std::memory_order_relaxed);
    dropped_.store(0, std::memory_order_relaxed);
  }

 private:
  static constexpr std::size_t kCacheLine = 64;
  static constexpr std::uint64_t kEmptyWord = 0;
  static constexpr std::uint64_t kBusyBit = 1;

  struct alignas(kCacheLine) Slot {
    std::atomic<std::uint64_t> word{kEmptyWord};
    std::atomic<const char*> name{nullptr};
    std::atomic<std::size_t> name_length{0};
    std::atomic<Ticks> start{};
    std::atomic<Ticks> duration{};
    std::atomic<ThreadId> thread{};

    // Release: pairs with read(). A reader that sees any of these stores also sees the busy mark before them.
    void write(const Sample& sample) noexcept {
      name.store(sample.name.data(), std::memory_order_release);
      name_length.store(sample.name.size(), std::memory_order_release);
      start.store(sample.start, std::memory_order_release);
      duration.store(sample.duration, std::memory_order_release);
      thread.store(sample.thread, std::memory_order_release);
    }

    // Acquire: pairs with write(), and keeps visit()'s second look at the word after the copy.
    [[nodiscard]] Sample read() const noexcept {
      const char* const text = name.load(std::memory_order_acquire);
      const std::size_t length = name_length.load(std::memory_order_acquire);
      Sample sample;
      // A torn copy, about to be rejected, can pair a null pointer with another sample's length.
      sample.name = std::string_view(text, text == nullptr ? 0 : length);
      sample.start = start.load(std::memory_order_acquire);
      sample.duration = duration.load(std::memory_order_acquire);
      sample.thread = thread.load(std::memory_order_acquire);
      return sample;
    }
  };

  static constexpr bool is_usable(std::uint64_t capacity) noexcept {
    return capacity != 0 && capacity <= kMaxCapacity && (capacity & (capacity - 1)) == 0;
  }
  static constexpr std::uint64_t committed_word(std::uint64_t position) noexcept { return (position + 1) << 1; }
  static constexpr std::uint64_t position_in(std::uint64_t word) noexcept { return (word >> 1) - 1; }
  static constexpr bool is_busy(std::uint64_t word) noexcept { return (word & kBusyBit) != 0; }

  [[nodiscard]] Slot& slot_of(std::uint64_t position) const noexcept { return slots_[position & (capacity_ - 1)]; }
  void count_drop() noexcept { dropped_.fetch_add(1, std::memory_order_relaxed); }

  Claim refuse(std::uint64_t position, Refusal refusal) noexcept {
    count_drop();
    return {*this, nullptr, 0, position, refusal};
  }

  Claim claim_at(std::uint64_t position) noexcept {
    if (capacity_ == 0) return refuse(position, Refusal::inert);
    if (position > kLastRingPosition) return refuse(position, Refusal::exhausted);
    Slot& slot = slot_of(position);
    std::uint64_t word = slot.word.load(std::memory_order_relaxed);
    if (is_busy(word)) return refuse(position, Refusal::busy);
    if (word >= committed_word(position)) return refuse(position, Refusal::lapped);
    const std::uint64_t busy_word = committed_word(position) | kBusyBit;
    // Acquire: pairs with the previous owner's commit, so that this payload is written after that one.
    if (!slot.word.compare_exchange_strong(word, busy_word, std::memory_order_acquire, std::memory_order_relaxed)) {
      return refuse(position, Refusal::raced);
    }
    return {*this, &slot, word, position, Refusal::none};
  }

  Slot* slots_;
  std::uint64_t capacity_;
  std::uint64_t first_position_;
  alignas(kCacheLine) std::atomic<std::uint64_t> next_position_;
  alignas(kCacheLine) std::atomic<std::uint64_t> dropped_{0};
};

}  // namespace ringside
