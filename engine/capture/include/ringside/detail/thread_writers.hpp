// All that a thread needs to record: its writer for each running capture. The sources of one capture share that writer,
// so that the thread's events keep their order and one gap covers them all.
//
// The fast path is inline. It applies when there is one capture, the thread has a lane in it, and the clock is the
// processor's counter. `direct_` then holds that capture's bit. It also guards against re-entry from a signal handler
// or a traced allocator.
//
// A processor may read its counter before the instruction that takes a lock has finished. So a lock event is stamped no
// earlier than `not_before`, which the lock supplies, and no earlier than the thread's previous lock event.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <limits>

#include <ringside/detail/capture_hub.hpp>
#include <ringside/detail/processor.hpp>
#include <ringside/detail/trace_record.hpp>

namespace ringside::detail {

inline constexpr Ticks kEarliest{std::numeric_limits<std::int64_t>::min()};

/// Has no destructor, so that a thread_local instance needs no initialisation check. Its owner calls retire().
class ThreadWriters {
 public:
  /// The captures that recorded a scope's begin. Only they get its end.
  struct Opened {
    CaptureMask captures = 0;
    std::uint64_t newest_serial = 0;
  };
  /// Called before a thread first joins a capture. It arranges for retire(), and returns the thread's id.
  using Enrol = std::uint32_t (*)() noexcept;

  explicit constexpr ThreadWriters(Enrol enrol) noexcept : enrol_(enrol) {}

  [[gnu::always_inline]] Opened write(CaptureHub& hub, CaptureMask captures, TracePoint point) noexcept {
    if (is_direct(hub, captures)) [[likely]] {
      write_direct(captures, point, read_counter);
    } else {
      captures = write_each(hub, captures, point);
    }
    return {captures, newest_serial_};
  }

  [[gnu::always_inline]] void write_end(CaptureHub& hub, Opened opened) noexcept {
    if (opened.captures == 0) return;
    if (is_direct(hub, opened.captures) && opened.newest_serial == newest_serial_) [[likely]] {
      write_direct(opened.captures, TracePoint::of(EventKind::end), read_counter);
    } else {
      write_each(hub, opened.captures, TracePoint::of(EventKind::end), opened.newest_serial);
    }
  }

  /// Returns the stamp on the machine's clock.
  [[gnu::always_inline]] Ticks write_lock_event(CaptureHub& hub, CaptureMask captures, TracePoint point,
                                                Ticks not_before) noexcept {
    latest_ = std::max(latest_, not_before);
    if (is_direct(hub, captures)) [[likely]] {
      write_direct(captures, point, [&] {
        direct_lane_->prefetch();
        return latest_ = std::max(latest_, read_counter());
      });
    } else {
      write_each(hub, captures, point);
    }
    return latest_;
  }

  /// For a forked child, whose one thread has a new id.
  void set_thread(std::uint32_t thread) noexcept { sender_.set_thread(thread); }
  /// Names the thread. Captures that it has joined are told now, and the others learn the name from its next event.
  void set_label(CaptureHub& hub, NameId label) noexcept;
  /// Gives back the thread's lanes. Every later trace point is dropped and counted.
  void retire(CaptureHub& hub) noexcept;

 private:
  struct Writer;
  static constexpr CaptureMask kBusy = kRecorder << 1;
  static constexpr CaptureMask kRetired = kBusy << 1;
  static constexpr std::uint64_t kAnyCapture = std::numeric_limits<std::uint64_t>::max();

  [[nodiscard]] bool is_direct(const CaptureHub& hub, CaptureMask captures) const noexcept {
    return direct_.load(std::memory_order_relaxed) == captures &&
           generation_ == hub.generation().load(std::memory_order_relaxed) &&
           (direct_lane_->position() & block_mask_) != 0;
  }

  // The fences are for the compiler, since a signal handler may run between any two instructions.
  void set_direct(CaptureMask value) noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    direct_.store(value, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  template <typename Stamp>
  [[gnu::always_inline]] void write_direct(CaptureMask captures, TracePoint point, Stamp stamp) noexcept {
    set_direct(kBusy);
    direct_lane_->push(sender_.record(stamp(), point));
    set_direct(captures);
  }

  /// Returns the captures that got the event.
  /// Given `newest_serial`, it joins no capture and skips those with a later serial.
  CaptureMask write_each(CaptureHub& hub, CaptureMask captures, TracePoint point,
                         std::uint64_t newest_serial = kAnyCapture) noexcept;
  void push(Writer& writer, TracePoint point) noexcept;
  void count_drop(CaptureHub& hub, CaptureMask captures, EventKind marker) noexcept;
  void join(CaptureHub& hub, std::size_t slot) noexcept;
  void leave_stopped(const CaptureHub& hub) noexcept;

  std::atomic<CaptureMask> direct_{0};
  std::uint64_t generation_ = 0;
  std::uint64_t newest_serial_ = 0;
  LaneWriter* direct_lane_ = nullptr;
  /// For `direct_lane_`. The first record of each backlog block takes the slow path, which may save the oldest block.
  std::uint64_t block_mask_ = 0;
  Sender sender_;
  Ticks latest_ = kEarliest;
  Enrol enrol_;
  std::array<Writer*, kMaxCaptures> writers_{};
};

}  // namespace ringside::detail
