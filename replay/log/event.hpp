// The one event stream that every source produces and the replay consumes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <ringside/lock_timeline.hpp>
#include <ringside/schedule_builder.hpp>
#include <ringside/types.hpp>

#include "log/input_error.hpp"

namespace ringside::log {

/// The first seven are LockVerb's, with the same values.
enum class EventKind : std::uint8_t {
  wait,
  wait_shared,
  obtain,
  obtain_shared,
  release,
  release_shared,
  cancel,
  mark,
  context_switch,
  lost_switches,
  begin,
  end,
  attach,
  detach,
};
static_assert(raw(EventKind::cancel) == raw(LockVerb::cancel));

inline constexpr std::array<std::string_view, 14> kEventVerbs{
    "wait", "wait_shared", "obtain", "obtain_shared", "release", "release_shared", "cancel",
    "mark", "switch",      "lost",   "begin",         "end",     "attach",         "detach"};

/// Packed into 24 bytes, because a log holds tens of millions. Read only the parts that its kind has.
class Event {
 public:
  /// Site numbers stay below this.
  static constexpr std::uint32_t kSiteLimit = (1U << 24) - 1;

  static Event on_lock(Time time, ThreadId thread, EventKind kind, LockId lock,
                       std::optional<SiteId> site = std::nullopt) noexcept {
    return {time, thread, kind, raw(lock), site ? raw(*site) : kSiteLimit};
  }
  static Event of_switch(const ContextSwitch& change) noexcept {
    return {change.time, change.old_thread, EventKind::context_switch, raw(change.new_thread),
            std::uint32_t{raw(change.reason)} << 16 | raw(change.cpu)};
  }
  static Event of_lost_switches(Time time, CpuId cpu) noexcept {
    return {time, kIdleThread, EventKind::lost_switches, 0, raw(cpu)};
  }
  static Event of_begin(Time time, ThreadId thread, ScopeId scope) noexcept {
    return {time, thread, EventKind::begin, raw(scope), 0};
  }
  static Event of_end(Time time, ThreadId thread) noexcept { return {time, thread, EventKind::end, 0, 0}; }
  static Event on_fiber(Time time, ThreadId thread, EventKind kind, FiberId fiber) noexcept {
    return {time, thread, kind, raw(fiber), 0};
  }

  [[nodiscard]] EventKind kind() const noexcept { return static_cast<EventKind>(detail_and_kind_ & 0xFF); }
  [[nodiscard]] std::string_view verb() const noexcept { return kEventVerbs[raw(kind())]; }
  /// A lock event or a mark.
  [[nodiscard]] bool names_a_lock() const noexcept { return kind() <= EventKind::mark; }
  [[nodiscard]] LockVerb lock_verb() const noexcept { return static_cast<LockVerb>(kind()); }
  [[nodiscard]] LockId lock() const noexcept { return LockId{subject_}; }
  [[nodiscard]] std::optional<SiteId> site() const noexcept {
    return detail() == kSiteLimit ? std::nullopt : std::optional(SiteId{detail()});
  }
  [[nodiscard]] ScopeId scope() const noexcept { return ScopeId{subject_}; }
  [[nodiscard]] FiberId fiber() const noexcept { return FiberId{subject_}; }
  [[nodiscard]] CpuId cpu() const noexcept { return static_cast<CpuId>(detail() & 0xFFFF); }
  [[nodiscard]] ContextSwitch context_switch() const noexcept {
    return {time, cpu(), thread, ThreadId{subject_}, static_cast<SwitchReason>(detail() >> 16)};
  }

  Time time;
  ThreadId thread;
  LineNumber line = 0;

 private:
  Event(Time when, ThreadId sender, EventKind kind, std::uint32_t subject, std::uint32_t detail) noexcept
      : time(when), thread(sender), subject_(subject), detail_and_kind_(detail << 8 | raw(kind)) {}
  [[nodiscard]] std::uint32_t detail() const noexcept { return detail_and_kind_ >> 8; }

  std::uint32_t subject_;
  std::uint32_t detail_and_kind_;
};
static_assert(sizeof(Event) == 24);

}  // namespace ringside::log
