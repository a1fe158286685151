// Everything that one input holds, whatever its format was.
#pragma once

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

struct Log {
  Log() { threads.intern("0"); }  // Makes it kIdleThread.

  [[nodiscard]] const Event& event(EventIndex index) const noexcept { return events[raw(index)]; }
  [[nodiscard]] std::optional<LockDeclaration> declaration_of(LockId lock) const {
    const auto found = declarations.find(lock);
    return found == declarations.end() ? std::nullopt : std::optional(found->second);
  }

  NameTable<ThreadId> threads;
  NameTable<LockId> locks;
  NameTable<SiteId> sites;
  NameTable<ScopeId> scopes;
  NameTable<FiberId> fibers;
  std::map<LockId, LockDeclaration> declarations;
  /// What a thread that goes by its number is called, such as a kernel task's command.
  std::map<ThreadId, std::string> thread_labels;

  detail::GrowingArray<Event> events;  ///< In file order.
  std::optional<RingSetup> ring;
  std::vector<RingStep> ring_steps;
  std::vector<TickInterval> tick_intervals;
  std::vector<double> pauses;

  std::vector<Finding> read_findings;
  std::vector<Statement> expectations;
  std::optional<ExpectedRefusal> refusal;
};

}  // namespace ringside::log
