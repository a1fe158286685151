// A trace: the events of one run and the names that they use, whatever format they came in.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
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

  std::vector<Finding> read_findings;
  std::vector<std::string> notes;
};

/// For a message or a table: its name, and its label if it has one.
std::string thread_title(const Log& log, ThreadId thread);

}  // namespace ringside::log
