#pragma once

#include <time.h>

#include <algorithm>
#include <string_view>

#include <ringside/detail/processor.hpp>

#include "record/preload/process.hpp"

namespace ringside::preload {

using detail::EventKind;

/// Writes one thread's records into its lane.
class ThreadLog {
 public:
  /// Grants exclusive use of the thread's log, against re-entry by a signal handler or the recorder's own locking.
  class WriteGuard {
   public:
    WriteGuard() noexcept : log_(ThreadLog::begin_writing()) {}
    WriteGuard(const WriteGuard&) = delete;
    WriteGuard& operator=(const WriteGuard&) = delete;
    ~WriteGuard() {
      if (log_ != nullptr) log_->end_writing();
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
  [[nodiscard]] bool is_in_forked_child() const noexcept { return is_in_forked_child_; }

  static Ticks now() noexcept {
    if (region->uses_counter) return detail::read_counter();
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return Ticks{time.tv_sec * 1'000'000'000 + time.tv_nsec};
  }

  /// Returns the stamp, which is no earlier than `not_before` or the thread's previous stamp.
  Ticks write(EventKind kind, std::uint32_t subject = 0, std::uint32_t site = 0, Ticks not_before = {}) noexcept {
    lane_.prefetch();
    return write_at(std::max(not_before, now()), kind, subject, site);
  }
  /// For an event that happened earlier. A zero stamp means the time of the thread's previous event.
  Ticks write_at(Ticks stamp, EventKind kind, std::uint32_t subject, std::uint32_t site = 0,
                 std::uint8_t flags = 0) noexcept {
    latest_ = std::max(latest_, stamp);
    push(latest_, raw(kind), subject, site, flags);
    return latest_;
  }

  /// Tells the recorder which futex the thread sleeps on, so that it can check if that memory is shared.
  void show_futex(const void* word) noexcept {
    control_->futex.store(reinterpret_cast<std::uintptr_t>(word), std::memory_order_relaxed);
  }

  void write_text(std::string_view text) noexcept;
  /// Writes the path of the module that contains `address`, unless that module is `last`, and updates `last`. Returns
  /// the address relative to the module.
  std::uint64_t write_path_of(const void* address, const link_map*& last) noexcept;
  void define(record::Definition kind, std::uint32_t subject, std::uint64_t address = 0, std::uint32_t site = 0,
              std::uint8_t traits = 0) noexcept {
    push(static_cast<Ticks>(address), raw(kind), subject, site, traits);
  }

  /// If the lane is nearly full, waits for the recorder now, so that the thread does not wait while it holds a lock.
  void make_room() noexcept {
    if (lane_.position() + kHeadroom >= look_at_) [[unlikely]]
      wait_for_room(kHeadroom);
  }

  /// For a longjmp out of a signal handler, which may skip the destructor of a WriteGuard.
  static void abandon_writing() noexcept;

  /// The calling thread's id. It needs no WriteGuard, but is zero until the thread has had one.
  static std::uint32_t calling_thread() noexcept { return current.thread_; }

  /// Only scopes and fibers that began in this process count.
  std::uint64_t open_scopes = 0;
  std::uint64_t attached_fibers = 0;
  /// How many rwlocks the thread holds: those taken in this process, and those taken before the fork that made it.
  std::uint32_t rwlocks = 0;
  std::uint32_t inherited_rwlocks = 0;
  /// The lock whose current hold already has its whole stack recorded.
  std::uint32_t lock_with_stack = 0;
  /// The thread's remaining budget for unwinding at uncontended locks. See call_site.cpp.
  std::int32_t unwinding_credit = 1 << 20;

 private:
  enum class Status : std::uint8_t { ready, busy, dropping, laneless };
  static constexpr std::uint64_t kHeadroom = 64;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local ThreadLog current;

  static ThreadLog* begin_writing() noexcept {
    // Acquire: pairs with attach().
    const ProcessState* const state = process.load(std::memory_order_acquire);
    ThreadLog& log = current;
    if (state == nullptr || log.status_ != Status::ready || log.epoch_ == 0 ||
        log.epoch_ != state->epoch.load(std::memory_order_relaxed)) [[unlikely]] {
      return log.begin_writing_slowly();
    }
    log.set_status(Status::busy);
    return &log;
  }

  void end_writing() noexcept {
    if (has_stall_or_gap_) [[unlikely]]
      write_stall_and_gap();
    set_status(status_after_writing_);
  }
  /// Writes a stall event if the thread waited for the recorder, and a gap if events will be dropped from now on.
  void write_stall_and_gap() noexcept;

  void set_status(Status status) noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    status_ = status;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  void push(Ticks ticks, std::uint8_t kind, std::uint32_t subject, std::uint32_t site, std::uint8_t flags) noexcept {
    if (has_room())
      lane_.push({ticks, kind | std::uint64_t{flags} << 8 | std::uint64_t{site} << 32,
                  std::uint64_t{thread_} << 32 | subject});
  }

  bool has_room() noexcept { return lane_.position() < look_at_ || wait_for_room(1); }
  bool wait_for_room(std::uint64_t records) noexcept;
  ThreadLog* begin_writing_slowly() noexcept;
  bool take_lane() noexcept;
  void introduce(ProcessState& state) noexcept;
  bool resume_after_drops() noexcept;

  detail::LaneWriter lane_;
  std::uint64_t look_at_ = 0;  ///< The lane position at which to check the recorder's progress again.
  detail::Lane own_lane_;
  record::LaneControl* control_ = nullptr;
  Ticks latest_{};
  std::uint32_t thread_ = 0;
  std::array<std::uint32_t, ProcessState::kGenerations> earlier_ids_{};
  std::uint32_t epoch_ = 0;
  Status status_ = Status::ready;
  Status status_after_writing_ = Status::ready;
  std::int64_t stalled_ = 0;  ///< In ticks.
  bool has_stall_or_gap_ = false;
  bool is_in_forked_child_ = false;
};

}  // namespace ringside::preload
