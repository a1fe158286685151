#pragma once

#include <time.h>

#include <algorithm>
#include <string_view>

#include <ringside/detail/processor.hpp>

#include "record/preload/process.hpp"

namespace ringside::preload {

using detail::EventKind;

/// One thread's way into its lane.
class ThreadLog {
 public:
  /// Has the log to itself, so that a signal handler, or a lock that the recorder itself takes, cannot break in.
  class Turn {
   public:
    Turn() noexcept : log_(ThreadLog::take_turn()) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      if (log_ != nullptr) log_->set_busy(false);
    }

    /// False when nothing can be recorded now. If that loses an event, it has been counted.
    explicit operator bool() const noexcept { return log_ != nullptr; }
    ThreadLog* operator->() const noexcept { return log_; }
    ThreadLog& operator*() const noexcept { return *log_; }

   private:
    ThreadLog* log_;
  };

  [[nodiscard]] std::uint32_t epoch() const noexcept { return epoch_; }
  [[nodiscard]] std::uint32_t thread() const noexcept { return thread_; }

  /// Returns the stamp, which is no earlier than `not_before` or than the thread's last.
  Ticks write(EventKind kind, std::uint32_t subject = 0, std::uint32_t site = 0, Ticks not_before = {}) noexcept {
    if (!has_room()) return latest_;
    lane_.prefetch();
    latest_ = std::max({latest_, not_before, now()});
    lane_.push({latest_, raw(kind) | std::uint64_t{site} << 32, std::uint64_t{thread_} << 32 | subject});
    return latest_;
  }

  void write_text(std::string_view text) noexcept;
  void define(record::Definition kind, std::uint32_t subject, std::uint64_t address = 0, std::uint32_t site = 0,
              std::uint8_t traits = 0) noexcept;

  /// Waits for the recorder now, if it is about to have to, so that it will not while it holds a lock.
  void make_room() noexcept {
    if (lane_.position() + kHeadroom >= look_at_) [[unlikely]]
      wait_for_room(kHeadroom);
  }

 private:
  static constexpr std::uint64_t kHeadroom = 64;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local ThreadLog current;

  static ThreadLog* take_turn() noexcept {
    // Acquire: pairs with attach().
    const ProcessState* const state = process.load(std::memory_order_acquire);
    ThreadLog& log = current;
    if (state == nullptr || log.is_busy_ || log.epoch_ == 0 ||
        log.epoch_ != state->epoch.load(std::memory_order_relaxed)) [[unlikely]] {
      return log.take_turn_slowly();
    }
    log.set_busy(true);
    return &log;
  }

  static Ticks now() noexcept {
    if (region->uses_counter) return detail::read_counter();
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return Ticks{time.tv_sec * 1'000'000'000 + time.tv_nsec};
  }

  void set_busy(bool is_busy) noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    is_busy_ = is_busy;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  bool has_room() noexcept { return lane_.position() < look_at_ || wait_for_room(1); }
  bool wait_for_room(std::uint64_t records) noexcept;
  ThreadLog* take_turn_slowly() noexcept;
  bool take_lane() noexcept;

  detail::LaneWriter lane_;
  std::uint64_t look_at_ = 0;  ///< The position at which to look how far the recorder has come.
  std::uint64_t capacity_ = 0;
  record::LaneControl* control_ = nullptr;
  Ticks latest_{};
  std::uint32_t thread_ = 0;
  std::uint32_t epoch_ = 0;
  bool is_busy_ = false;
  bool is_laneless_ = false;
};

}  // namespace ringside::preload
