// Everything that one input holds, whatever its format was.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ringside/detail/growing_array.hpp>
#include <ringside/types.hpp>

#include "log/event.hpp"
#include "log/finding.hpp"
#include "log/input_error.hpp"
#include "log/name_table.hpp"

namespace ringside::log {

struct LockDeclaration {
  bool shared = false;
  bool late_release = false;
  bool non_recursive = false;
  friend bool operator==(const LockDeclaration&, const LockDeclaration&) = default;
};

struct RingSetup {
  std::uint64_t capacity = 0;
  std::uint64_t first_position = 0;
};

enum class RingVerb : std::uint8_t { reserve, claim, publish, abandon, visit, reset };
inline constexpr std::array<std::string_view, 6> kRingVerbs{"reserve", "claim", "publish", "abandon", "visit", "reset"};

struct RingStep {
  Time time{};
  ThreadId thread{};
  RingVerb verb{};
  std::optional<std::string> sample;  ///< What a publish writes; none gives a null name.
  LineNumber line = 0;
};

struct TickInterval {
  Ticks start{};
  Ticks end{};
  Frequency frequency{};
  LineNumber line = 0;
};

/// A spinning thread asks for a calibration pass, on a simulated processor.
struct SpinRequest {
  enum class Clock : std::uint8_t { steady, frozen, backward };
  static constexpr std::array<std::string_view, 3> kClocks{"steady", "frozen", "backward"};

  Duration after{};  ///< Since the last one.
  double pause_ns = 0;
  double read_ns = 0;
  Frequency frequency{1'000'000'000};
  Clock clock = Clock::steady;
};

struct Figure {
  std::string key;
  std::string value;
};

/// Some figures of one subject, such as `lock cache hold_ns=20`: what a log expects, or what its replay gave.
struct Statement {
  std::vector<std::string> subject;
  std::vector<Figure> figures;
  LineNumber line = 0;
};

/// The log said that it would be refused, and this is what came of it.
struct ExpectedRefusal {
  LineNumber line = 0;
  std::string expected_cause;
  std::optional<std::string> actual_cause;
};

/// The range of time that a log was cut down to.
struct Window {
  Time from{};
  Time to{};
  Duration offset{};  ///< Of `from`, in the whole log.
};

struct Log {
  Log() { threads.intern("0"); }  // Makes it kIdleThread.

  [[nodiscard]] const Event& event(EventIndex index) const noexcept { return events[raw(index)]; }
  [[nodiscard]] std::optional<LockDeclaration> declaration_of(LockId lock) const {
    const auto found = declarations.find(lock);
    return found == declarations.end() ? std::nullopt : std::optional(found->second);
  }

  void add_read_finding(FindingKind kind, std::string note) {
    read_findings.push_back({.kind = kind, .note = static_cast<std::uint32_t>(notes.size())});
    notes.push_back(std::move(note));
  }
  /// For a format with no lines, where events are numbered from 1 instead.
  void number_events() {
    has_lines = false;
    for (std::uint32_t index = 0; index < events.size(); ++index) events[index].line = index + 1;
  }
  /// For a format whose events are not in order of time by design.
  void sort_and_number_events() {
    std::ranges::stable_sort(events, {}, &Event::time);
    number_events();
  }
  [[nodiscard]] std::string place_of(const Event& event) const {
    return (has_lines ? "line " : "event ") + std::to_string(event.line);
  }

  NameTable<ThreadId> threads{"threads", kMaxThreads};
  NameTable<LockId> locks{"locks", kMaxNames};
  NameTable<SiteId> sites{"sites", kMaxNames};
  NameTable<ScopeId> scopes{"scopes", kMaxNames};
  NameTable<FiberId> fibers{"fibers", kMaxNames};
  NameTable<ConditionId> conditions{"conditions", kMaxNames};
  std::map<LockId, LockDeclaration> declarations;
  /// What a thread that goes by its number is called, such as a kernel task's command.
  std::map<ThreadId, std::string> thread_labels;
  std::map<ThreadId, std::uint32_t> thread_processes;

  detail::GrowingArray<Event> events;  ///< In file order.
  bool has_lines = true;
  std::optional<Window> window;
  std::optional<RingSetup> ring;
  std::vector<RingStep> ring_steps;
  std::vector<TickInterval> tick_intervals;
  std::vector<double> pauses;
  std::vector<SpinRequest> spin_requests;

  std::vector<Finding> read_findings;
  std::vector<std::string> notes;
  std::vector<Statement> expectations;
  std::optional<ExpectedRefusal> refusal;
};

/// For a message or a table: its name, and its label if it has one.
std::string thread_title(const Log& log, ThreadId thread);

}  // namespace ringside::log
