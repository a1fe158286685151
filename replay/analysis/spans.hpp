// A replay as spans of time on threads, which the page draws and the exporters write.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

enum class SpanKind : std::uint8_t {
  holding,
  blocking,
  waiting,
  scope,
  asleep,
  fiber,
  running,
  off_cpu,
  preempted,
  io,
  woken
};
inline constexpr std::array<std::string_view, 11> kSpanKinds{
    "holding", "blocking", "waiting", "scope", "asleep", "fiber", "running", "off_cpu", "preempted", "io", "woken"};

constexpr bool is_off_cpu(SpanKind kind) noexcept { return kind >= SpanKind::off_cpu; }

constexpr bool waits_for_cpu(SpanKind kind) noexcept { return kind == SpanKind::preempted || kind == SpanKind::woken; }

struct Span {
  SpanKind kind{};
  ThreadId thread{};
  Time from{};
  Time to{};                  ///< If it never ended, its thread's exit or the end of the log.
  std::uint32_t subject = 0;  ///< The lock, scope, condition, fiber, CPU or reason.
  std::uint32_t depth = 0;    ///< Of a scope.
  std::optional<SiteId> site;
  std::uint32_t began_in = 0;  ///< See LockInterval.
  std::uint32_t ended_in = 0;
};

using SpanVisitor = std::function<void(const Span&)>;

Span span_of(const LockInterval& interval) noexcept;

/// These functions visit only the selected threads' spans. This one visits scopes and sleeps, in the order in which
/// they end. `begin`, if set, is called as each starts.
void for_each_nested_span(const Analysis& analysis, const SpanVisitor& visit, const SpanVisitor& begin = {});
void for_each_fiber_span(const Analysis& analysis, const SpanVisitor& visit);
/// A sleep, or a wait for I/O, ends at its wake-up. The rest of that time off the CPU is `woken`.
void for_each_schedule_span(const Analysis& analysis, const SpanVisitor& visit);
/// If `wait` is set, lock waits go to it instead of to `visit`.
void for_each_span(const Analysis& analysis, const SpanVisitor& visit,
                   const std::function<void(const ContendedWait&)>& wait = {});

/// By ScopeId: the longest instance, where one that never ended lasts to its thread's next gap or the end of the log.
std::vector<Duration> longest_begun_by_scope(const Analysis& analysis);

std::string subject_name(const log::Log& log, const Span& span);

}  // namespace ringside::analysis
