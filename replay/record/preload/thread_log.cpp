#include "record/preload/thread_log.hpp"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "interpose/unobserved.hpp"
#include "record/preload/real.hpp"

namespace ringside::preload {

using record::Definition;
using record::Region;

constinit thread_local ThreadLog ThreadLog::current;

ThreadLog* ThreadLog::begin_writing_slowly() noexcept {
  ProcessState* const state = attach();
  if (state == nullptr || region->is_closed.load(std::memory_order_relaxed)) return nullptr;
  const bool has_lane = epoch_ != 0 && epoch_ == state->epoch.load(std::memory_order_relaxed);
  if (has_lane && status_ == Status::dropping) return resume_after_drops() ? this : nullptr;
  if (status_ != Status::busy && status_ != Status::laneless) {
    set_status(Status::busy);
    status_after_writing_ = Status::ready;
    if (take_lane()) return introduce(*state), this;
    set_status(Status::laneless);
  }
  region->dropped.fetch_add(1, std::memory_order_relaxed);
  return nullptr;
}

void ThreadLog::introduce(ProcessState& state) noexcept {
  const interpose::Unobserved unobserved;
  std::uint32_t unset = 0;
  state.epoch.compare_exchange_strong(unset,
                                      (region->objects.fetch_add(1, std::memory_order_relaxed) + 1) ^ region->salt);
  epoch_ = state.epoch.load();
  if (const std::uint32_t in_parent = std::exchange(thread_, static_cast<std::uint32_t>(gettid()))) {
    std::shift_right(earlier_ids_.begin(), earlier_ids_.end(), 1);
    earlier_ids_[0] = in_parent;
    std::ranges::copy(earlier_ids_, state.forked_by.begin());
    inherited_rwlocks += std::exchange(rwlocks, 0);
    state.has_inherited_rwlocks = inherited_rwlocks != 0;
  }
  const std::uint32_t own_process = static_cast<std::uint32_t>(getpid());
  open_scopes = attached_fibers = 0;
  is_in_forked_child_ = own_process != first_process;
  write_at(now(), EventKind::start, 0, 0, thread_ == first_process ? record::RecordFlags::kAfterExec : 0);
  std::array<char, 17> name{};
  RINGSIDE_REAL(prctl)(PR_GET_NAME, name.data());
  write_text(name.data());
  define(Definition::label, thread_, 1);
  define(Definition::process, own_process);
}

bool ThreadLog::take_lane() noexcept {
  for (std::uint32_t number = 0; number < Region::kLanes; ++number) {
    if (!try_inherit(region->controls[number].owner)) continue;
    std::uint32_t used = region->lanes_used.load();
    while (used <= number && !region->lanes_used.compare_exchange_weak(used, number + 1)) continue;
    control_ = &region->controls[number];
    own_lane_ = region->lane(number);
    lane_ = detail::LaneWriter(own_lane_);
    look_at_ = 0;
    return true;
  }
  return false;
}

bool ThreadLog::resume_after_drops() noexcept {
  if (lane_.position() - control_->drained.load(std::memory_order_relaxed) > own_lane_.capacity / 2) {
    control_->dropped.fetch_add(1, std::memory_order_relaxed);
    return false;
  }
  set_status(Status::busy);
  status_after_writing_ = Status::ready;
  return true;
}

void ThreadLog::write_stall_and_gap() noexcept {
  if (const double stalled_us = static_cast<double>(std::exchange(stalled_, 0)) / region->ticks_a_ns / 1000;
      stalled_us != 0)
    write(EventKind::stall, static_cast<std::uint32_t>(std::min(stalled_us, 4e9)));
  if (status_after_writing_ == Status::dropping) write(EventKind::gap);
  has_stall_or_gap_ = false;
}

void ThreadLog::abandon_writing() noexcept {
  ThreadLog& log = current;
  if (log.status_ != Status::busy) return;
  if (log.epoch_ != 0) {
    log.lane_ = detail::LaneWriter(log.own_lane_);
    log.write(EventKind::gap, 1);
  }
  log.end_writing();
}

bool ThreadLog::wait_for_room(std::uint64_t records) noexcept {
  const interpose::Unobserved unobserved;
  const std::uint64_t capacity = own_lane_.capacity;
  const Ticks began = now();
  for (bool has_waited = false;; has_waited = true) {
    if (region->is_closed.load(std::memory_order_relaxed) || (has_waited && !is_recorder_listening())) {
      epoch_ = 0;
      look_at_ = 0;
      return false;
    }
    // Acquire: pairs with the recorder's store, so that it has copied what is about to be overwritten.
    const std::uint64_t drained = control_->drained.load(std::memory_order_acquire);
    const std::uint64_t used = lane_.position() - drained;
    if (used >= capacity / 2 && !has_waited) {
      region->wake_ups.fetch_add(1, std::memory_order_relaxed);
      RINGSIDE_REAL(syscall)(SYS_futex, &region->wake_ups, FUTEX_WAKE, 1);
    }
    look_at_ = std::min(drained + capacity - 2, lane_.position() + capacity / 8);
    if (lane_.position() + records <= look_at_) {
      if (has_waited) stalled_ += raw(now()) - raw(began);
      // Dropping starts early, while there is room for the rest of this WriteGuard's records.
      // Definitions must not be lost.
      if (region->drops && used >= capacity * 3 / 4) status_after_writing_ = Status::dropping;
      has_stall_or_gap_ |= has_waited || status_after_writing_ == Status::dropping;
      return true;
    }
    usleep(200);
  }
}

void ThreadLog::write_text(std::string_view text) noexcept {
  while (!text.empty() && has_room()) {
    std::array<std::uint64_t, 2> words{};
    const std::size_t length = std::min(text.size(), sizeof words);
    std::memcpy(words.data(), text.data(), length);
    text.remove_prefix(length);
    lane_.push({static_cast<Ticks>(words[0]), raw(Definition::text), words[1]});
  }
}

// Unlike dladdr, _dl_find_object takes no lock.
std::uint64_t ThreadLog::write_path_of(const void* address, const link_map*& last) noexcept {
  dl_find_object found;
  const link_map* const module =
      _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
  if (std::exchange(last, module) != module) {
    for (const char* const part : module != nullptr ? path_of(*module) : std::array{"?", "", ""}) write_text(part);
  }
  return reinterpret_cast<std::uintptr_t>(address) - (module != nullptr ? module->l_addr : 0);
}

}  // namespace ringside::preload
