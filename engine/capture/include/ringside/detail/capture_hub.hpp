// The registry through which writing threads find running captures. No operation of a writing thread can block.
//
// Terms. A running capture has one of eight *slots*, a *serial* that no other capture has had, and its *buffers*:
// lanes, and a shared ring for the threads that find none free. A thread *joins* a capture by taking a lane.
//
// Joining races with stopping, so each slot has a *gate*: an open bit and a count of the threads inside. The buffers
// may be used only from inside, and close() waits until the last thread has left.
//
// After joining, a thread writes to its lane without passing the gate, perhaps after the capture has stopped. So a lane
// is freed by the thread or by the capture, whichever lets go of it last:
//
//     taken  --thread leaves-->  free  --another joins-->  taken
//     taken  --capture ends-->  orphaned  --thread leaves-->  freed          free  --capture ends-->  freed
//
// Stopping raises the *generation*. A thread that sees a new generation leaves the captures whose serials are gone.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <ringside/clock.hpp>
#include <ringside/detail/backlog.hpp>
#include <ringside/detail/lane.hpp>

namespace ringside {
class Ring;
}

namespace ringside::detail {

inline constexpr std::size_t kMaxCaptures = 8;
/// A bit for each slot.
using CaptureMask = std::uint32_t;
/// One extra bit, for `ringside record`, which has no slot.
inline constexpr CaptureMask kRecorder = 1U << kMaxCaptures;

class LaneCell {
 public:
  /// A new lane in the `taken` state. Null when memory has run out.
  static LaneCell* make(std::uint64_t capacity) noexcept;

  [[nodiscard]] Lane lane() noexcept { return {&head_, slots_.get(), capacity_}; }
  [[nodiscard]] bool try_take() noexcept;
  void leave() noexcept { let_go(State::free, State::orphaned); }
  void orphan() noexcept { let_go(State::orphaned, State::free); }

  /// How far a streaming capture has read. A stale value is safe: it only costs the writer a needless backlog copy.
  alignas(64) std::atomic<std::uint64_t> collected{0};

 private:
  enum class State : std::uint8_t { taken, free, orphaned };
  void let_go(State next, State if_last) noexcept;

  std::unique_ptr<LaneSlot[]> slots_;
  std::uint64_t capacity_ = 0;
  std::atomic<State> state_{State::taken};
  alignas(64) std::atomic<std::uint64_t> head_{0};
};

class CaptureBuffers {
 public:
  /// A null `own_clock` means machine_clock().
  CaptureBuffers(std::size_t max_lanes, std::uint64_t lane_capacity, std::uint64_t ring_capacity,
                 std::shared_ptr<Clock> own_clock, std::unique_ptr<Backlog> own_backlog = nullptr);
  CaptureBuffers(const CaptureBuffers&) = delete;
  CaptureBuffers& operator=(const CaptureBuffers&) = delete;
  ~CaptureBuffers();

  /// A free lane, else a new one, else null.
  [[nodiscard]] LaneCell* take_lane() noexcept;
  [[nodiscard]] std::size_t max_lanes() const noexcept { return lanes_.size(); }
  /// Null if that lane has not been made yet. Lanes are made in order.
  [[nodiscard]] LaneCell* lane(std::size_t number) const noexcept;

  const std::shared_ptr<Ring> ring;
  const bool has_machine_clock;
  const bool reads_counter;
  const std::shared_ptr<Clock> clock;
  const std::unique_ptr<Backlog> backlog;  ///< Only a streaming capture has one.

 private:
  std::uint64_t lane_capacity_;
  std::vector<std::atomic<LaneCell*>> lanes_;
};

class CaptureHub {
 public:
  /// Stays inside a slot's gate for as long as it lives, so that close() waits.
  class Visit {
   public:
    Visit(CaptureHub& hub, std::size_t slot) noexcept;
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    /// Null when no capture runs in the slot.
    [[nodiscard]] CaptureBuffers* buffers() const noexcept { return buffers_; }

   private:
    std::atomic<std::uint32_t>& gate_;
    CaptureBuffers* buffers_ = nullptr;
  };

  /// The caller must serialise calls to open() and close().
  void open(std::size_t slot, CaptureBuffers& buffers) noexcept;
  void close(std::size_t slot) noexcept;
  /// For a forked child, where the threads that were inside a gate will never leave it.
  void forget_visits() noexcept;

  [[nodiscard]] const std::atomic<std::uint64_t>& generation() const noexcept { return generation_; }
  /// Zero for an empty slot. A later capture has a greater serial.
  [[nodiscard]] std::uint64_t serial(std::size_t slot) const noexcept {
    return slots_[slot].serial.load(std::memory_order_relaxed);
  }

 private:
  static constexpr std::uint32_t kOpen = 1U << 31;

  struct alignas(64) Slot {
    std::atomic<std::uint32_t> gate{0};
    std::atomic<std::uint64_t> serial{0};
    CaptureBuffers* buffers = nullptr;
  };

  std::atomic<std::uint64_t> generation_{0};
  std::uint64_t last_serial_ = 0;
  std::array<Slot, kMaxCaptures> slots_{};
};

}  // namespace ringside::detail
