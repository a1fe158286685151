// The one event stream that every source produces and the replay consumes.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include <ringside/detail/binary_format.hpp>
#include <ringside/lock_timeline.hpp>
#include <ringside/schedule_builder.hpp>
#include <ringside/types.hpp>

#include "log/input_error.hpp"

namespace ringside::log {

/// A condition variable, a semaphore, or anything else with no owner that a thread can sleep on.
enum class ConditionId : std::uint32_t {};

/// A log holds only the kinds in kEventVerbs. The others are shorthands, which a reader expands.
using EventKind = detail::EventKind;

// Event::lock_verb converts by value.
static_assert(raw(EventKind::wait) == raw(LockVerb::wait) &&
              raw(EventKind::wait_shared) == raw(LockVerb::wait_shared) &&
              raw(EventKind::obtain) == raw(LockVerb::obtain) &&
              raw(EventKind::obtain_shared) == raw(LockVerb::obtain_shared) &&
              raw(EventKind::release) == raw(LockVerb::release) &&
              raw(EventKind::release_shared) == raw(LockVerb::release_shared) &&
              raw(EventKind::cancel) == raw(LockVerb::cancel));

inline constexpr std::array<std::string_view, 27> kEventVerbs{
    "wait",   "wait_shared", "obtain", "obtain_shared", "release", "release_shared", "cancel",
    "mark",   "switch",      "lost",   "begin",         "end",     "attach",         "detach",
    "gap",    "skip",        "start",  "exit",          "await",   "resume",         "notify",
    "create", "join",        "block",  "unblock",       "wake",    "stall"};
static_assert(kEventVerbs.size() == detail::kLoggedKindCount);

/// A set of event kinds. A pass over a log skips the blocks that have none of them.
class Kinds {
 public:
  constexpr Kinds() noexcept = default;
  constexpr Kinds(std::initializer_list<EventKind> kinds) noexcept {
    for (const EventKind kind : kinds) add(kind);
  }
  static constexpr Kinds all() noexcept { return Kinds(~std::uint32_t{0}); }
  /// The lock events and marks.
  static constexpr Kinds of_locks() noexcept { return Kinds((2U << raw(EventKind::mark)) - 1); }

  constexpr void add(EventKind kind) noexcept { bits_ |= 1U << raw(kind); }
  [[nodiscard]] constexpr bool has(EventKind kind) const noexcept { return (bits_ >> raw(kind) & 1) != 0; }
  [[nodiscard]] constexpr bool meets(Kinds other) const noexcept { return (bits_ & other.bits_) != 0; }
  constexpr Kinds operator|(Kinds other) const noexcept { return Kinds(bits_ | other.bits_); }

 private:
  explicit constexpr Kinds(std::uint32_t bits) noexcept : bits_(bits) {}
  std::uint32_t bits_ = 0;
};

/// Use only the accessors that apply to the event's kind.
class Event {
 public:
  /// Site numbers stay below this.
  static constexpr std::uint32_t kNoSite = (1U << 24) - 1;
  static_assert(kMaxNames <= kNoSite);

  Event() = default;
  /// Takes the packed fields. The factory functions below pack them for each kind.
  Event(Time when, ThreadId sender, EventKind kind, std::uint32_t subject, std::uint32_t detail) noexcept
      : time(when), thread(sender), subject_(subject), detail_and_kind_(detail << 8 | raw(kind)) {}

  static Event on_lock(Time time, ThreadId thread, EventKind kind, LockId lock,
                       std::optional<SiteId> site = std::nullopt) noexcept {
    return {time, thread, kind, raw(lock), site ? raw(*site) : kNoSite};
  }
  static Event of_switch(const ContextSwitch& change) noexcept {
    return {change.time, change.old_thread, EventKind::context_switch, raw(change.new_thread),
            ringside::detail::switch_detail(raw(change.reason), raw(change.cpu))};
  }
  /// A loss is *explained* when the log already reports truncation or damage. It then gives no separate finding.
  static Event of_lost_switches(Time time, CpuId cpu, bool is_explained = false) noexcept {
    return {time, kIdleThread, EventKind::lost_switches, is_explained ? 1U : 0U, raw(cpu)};
  }
  static Event of_begin(Time time, ThreadId thread, ScopeId scope) noexcept {
    return {time, thread, EventKind::begin, raw(scope), 0};
  }
  static Event of_end(Time time, ThreadId thread) noexcept { return {time, thread, EventKind::end, 0, 0}; }
  static Event on_fiber(Time time, ThreadId thread, EventKind kind, FiberId fiber) noexcept {
    return {time, thread, kind, raw(fiber), 0};
  }

  /// A gap or a skip with its count, a stall with its microseconds, or a start, exit or unblock.
  static Event of_thread(Time time, ThreadId thread, EventKind kind, std::uint32_t count = 0) noexcept {
    return {time, thread, kind, count, 0};
  }
  static Event on_thread(Time time, ThreadId thread, EventKind kind, ThreadId other,
                         std::optional<SiteId> site = std::nullopt) noexcept {
    return {time, thread, kind, raw(other), site ? raw(*site) : kNoSite};
  }
  static Event on_condition(Time time, ThreadId thread, EventKind kind, ConditionId condition,
                            std::optional<SiteId> site = std::nullopt) noexcept {
    return {time, thread, kind, raw(condition), site ? raw(*site) : kNoSite};
  }

  [[nodiscard]] EventKind kind() const noexcept { return static_cast<EventKind>(detail_and_kind_ & 0xFF); }
  [[nodiscard]] std::string_view verb() const noexcept { return kEventVerbs[raw(kind())]; }
  /// A lock event or a mark.
  [[nodiscard]] bool names_a_lock() const noexcept { return ringside::detail::names_a_lock(kind()); }
  [[nodiscard]] bool is_lock_event() const noexcept { return ringside::detail::is_lock_event(kind()); }
  [[nodiscard]] bool is_wait() const noexcept { return ringside::detail::is_wait(kind()); }
  [[nodiscard]] bool is_obtain() const noexcept { return ringside::detail::is_obtain(kind()); }
  [[nodiscard]] bool is_shared() const noexcept {
    return kind() == EventKind::wait_shared || kind() == EventKind::obtain_shared ||
           kind() == EventKind::release_shared;
  }
  [[nodiscard]] bool names_a_condition() const noexcept { return ringside::detail::names_a_condition(kind()); }
  [[nodiscard]] bool counts_drops() const noexcept { return ringside::detail::counts_drops(kind()); }
  [[nodiscard]] LockVerb lock_verb() const noexcept { return static_cast<LockVerb>(kind()); }
  [[nodiscard]] LockId lock() const noexcept { return LockId{subject_}; }
  [[nodiscard]] std::optional<SiteId> site() const noexcept {
    return detail() == kNoSite ? std::nullopt : std::optional(SiteId{detail()});
  }
  [[nodiscard]] ScopeId scope() const noexcept { return ScopeId{subject_}; }
  [[nodiscard]] FiberId fiber() const noexcept { return FiberId{subject_}; }
  [[nodiscard]] ConditionId condition() const noexcept { return ConditionId{subject_}; }
  [[nodiscard]] std::uint32_t dropped() const noexcept { return subject_; }
  [[nodiscard]] ThreadId other_thread() const noexcept { return ThreadId{subject_}; }
  [[nodiscard]] Duration stalled() const noexcept { return Duration{std::uint64_t{subject_} * 1000}; }
  [[nodiscard]] bool is_explained() const noexcept { return subject_ != 0; }
  [[nodiscard]] CpuId cpu() const noexcept { return static_cast<CpuId>(detail() & 0xFFFF); }
  [[nodiscard]] ContextSwitch context_switch() const noexcept {
    return {time, cpu(), thread, ThreadId{subject_}, static_cast<SwitchReason>(detail() >> 16)};
  }

  /// The two packed parts, whatever the kind.
  [[nodiscard]] std::uint32_t subject() const noexcept { return subject_; }
  [[nodiscard]] std::uint32_t detail() const noexcept { return detail_and_kind_ >> 8; }

  Time time{};
  ThreadId thread{};
  LineNumber line = 0;

 private:
  std::uint32_t subject_ = 0;
  std::uint32_t detail_and_kind_ = 0;
};
static_assert(sizeof(Event) == 24);

}  // namespace ringside::log
