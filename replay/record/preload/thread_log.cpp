#include "record/preload/thread_log.hpp"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "interpose/unobserved.hpp"

namespace ringside::preload {

using record::Definition;
using record::Region;

constinit thread_local ThreadLog ThreadLog::current;

ThreadLog* ThreadLog::take_turn_slowly() noexcept {
  ProcessState* const state = attach();
  if (state == nullptr || region->is_closed.load(std::memory_order_relaxed)) return nullptr;
  const bool can_record = !is_busy_ && !is_laneless_;
  if (can_record) set_busy(true);
  if (!can_record || !take_lane()) {
    region->dropped.fetch_add(1, std::memory_order_relaxed);
    return nullptr;
  }
  const interpose::Unobserved unobserved;
  std::uint32_t unset = 0;
  state->epoch.compare_exchange_strong(unset, region->objects.fetch_add(1, std::memory_order_relaxed) + 1);
  epoch_ = state->epoch.load();
  thread_ = static_cast<std::uint32_t>(gettid());
  std::array<char, 17> name{};
  syscall(SYS_prctl, PR_GET_NAME, name.data());
  write_text(name.data());
  define(Definition::label, thread_, 1);
  define(Definition::process, static_cast<std::uint32_t>(getpid()));
  write(EventKind::start);
  return this;
}

bool ThreadLog::take_lane() noexcept {
  for (std::uint32_t number = 0; number < Region::kLanes; ++number) {
    if (!try_inherit(region->controls[number].owner)) continue;
    std::uint32_t used = region->lanes_used.load();
    while (used <= number && !region->lanes_used.compare_exchange_weak(used, number + 1)) continue;
    control_ = &region->controls[number];
    lane_ = detail::LaneWriter(region->lane(number));
    capacity_ = region->lane(number).capacity;
    look_at_ = 0;
    return true;
  }
  is_laneless_ = true;
  return false;
}

bool ThreadLog::wait_for_room(std::uint64_t records) noexcept {
  const interpose::Unobserved unobserved;
  for (bool has_waited = false;; has_waited = true) {
    if (region->is_closed.load(std::memory_order_relaxed) || (has_waited && !is_recorder_listening())) {
      epoch_ = 0;
      look_at_ = 0;
      return false;
    }
    // Acquire: pairs with the recorder's store, so that it has copied what is about to be overwritten.
    const std::uint64_t drained = control_->drained.load(std::memory_order_acquire);
    if (lane_.position() - drained >= capacity_ / 2 && !has_waited) {
      region->wake_ups.fetch_add(1, std::memory_order_relaxed);
      syscall(SYS_futex, &region->wake_ups, FUTEX_WAKE, 1);
    }
    look_at_ = std::min(drained + capacity_ - 1, lane_.position() + capacity_ / 8);
    if (lane_.position() + records <= look_at_) return true;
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

void ThreadLog::define(Definition kind, std::uint32_t subject, std::uint64_t address, std::uint32_t site,
                       std::uint8_t traits) noexcept {
  if (!has_room()) return;
  lane_.push({static_cast<Ticks>(address), raw(kind) | std::uint64_t{traits} << 8 | std::uint64_t{site} << 32,
              std::uint64_t{thread_} << 32 | subject});
}

}  // namespace ringside::preload
