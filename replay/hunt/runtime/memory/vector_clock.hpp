#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <ringside/types.hpp>

#include "hunt/runtime/memory/arena.hpp"

namespace ringside::hunt {

/// A thread's index in the vector clocks of its process.
enum class ClockSlot : std::uint16_t {};

/// When a thread did something. A thread's time starts at 1, and goes up after each release.
struct Epoch {
  ClockSlot slot{};
  std::uint32_t time = 0;
};

/// For each thread, the latest of its epochs that happens before.
/// The destructor frees nothing, since a clock may still be used during exit.
class VectorClock {
 public:
  VectorClock() = default;
  VectorClock(const VectorClock&) = delete;
  VectorClock& operator=(const VectorClock&) = delete;
  VectorClock(VectorClock&&) = default;
  VectorClock& operator=(VectorClock&&) = default;
  ~VectorClock() = default;

  std::uint32_t operator[](ClockSlot slot) const noexcept { return raw(slot) < size_ ? times_[raw(slot)] : 0; }
  [[nodiscard]] bool has(Epoch epoch) const noexcept { return (*this)[epoch.slot] >= epoch.time; }

  void set(ClockSlot slot, std::uint32_t time) noexcept {
    grow(raw(slot) + 1);
    times_[raw(slot)] = time;
  }

  void join(const VectorClock& other) noexcept {
    grow(other.size_);
    for (std::uint32_t slot = 0; slot < other.size_; ++slot) times_[slot] = std::max(times_[slot], other.times_[slot]);
    fenced_stores = std::max(fenced_stores, other.fenced_stores);
    latest_fence = std::max(latest_fence, other.latest_fence);
  }

  void clear() noexcept { latest_fence = fenced_stores = size_ = 0; }

  void dispose() noexcept {
    if (times_ != nullptr) arena::free(times_, capacity_ * sizeof *times_);
    times_ = nullptr;
    latest_fence = fenced_stores = size_ = capacity_ = 0;
  }

  /// How many atomic stores the process had made at the latest system call that happens before.
  /// All those stores are known.
  std::uint64_t fenced_stores = 0;
  /// The latest seq_cst fence that happens before, as its position among the seq_cst operations.
  std::uint64_t latest_fence = 0;

 private:
  void grow(std::uint32_t size) noexcept {
    if (size > capacity_) {
      const std::uint32_t capacity = std::bit_ceil(std::max(size, 4U));
      std::uint32_t* const larger = static_cast<std::uint32_t*>(arena::allocate(capacity * sizeof *times_));
      for (std::uint32_t slot = 0; slot < size_; ++slot) larger[slot] = times_[slot];
      if (times_ != nullptr) arena::free(times_, capacity_ * sizeof *times_);
      times_ = larger;
      capacity_ = capacity;
    }
    for (; size_ < size; ++size_) times_[size_] = 0;
  }

  std::uint32_t* times_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace ringside::hunt
