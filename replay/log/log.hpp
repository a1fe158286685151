// A trace: the events of one run and the names that they use, whatever format they came in.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <ringside/types.hpp>

#include "log/event_store.hpp"
#include "log/family_names.hpp"
#include "log/finding.hpp"
#include "log/input_error.hpp"
#include "log/lock_declaration.hpp"
#include "log/name_table.hpp"

namespace ringside::log {

enum class FrameId : std::uint32_t {};
/// Innermost first, inlined calls included.
using Stack = std::vector<FrameId>;

/// The range of time that a log was cut down to.
struct Window {
  Time from{};
  Time to{};
  Duration offset{};        ///< From the start of the whole log to `from`.
  bool ends_early = false;  ///< The log goes on after `to`.
};

/// Why a thread is off its CPU.
struct OffCpuState {
  SwitchReason reason{};
  bool is_woken = false;
};

struct Log {
  Log() { threads.intern("0"); }  // Thread 0 is kIdleThread.

  [[nodiscard]] Event event(EventIndex index) const { return events[raw(index)]; }
  [[nodiscard]] std::optional<LockDeclaration> declaration_of(LockId lock) const {
    return LockDeclaration::from(raw(lock) < lock_traits_.size() ? lock_traits_[raw(lock)] : 0);
  }
  void declare(LockId lock, std::optional<LockDeclaration> declaration) {
    if (raw(lock) >= lock_traits_.size()) lock_traits_.resize(raw(lock) + 1);
    lock_traits_[raw(lock)] = declaration ? declaration->traits() : 0;
  }
  [[nodiscard]] bool is_futex(ConditionId condition) const {
    return raw(condition) < futexes_.size() && futexes_[raw(condition)];
  }
  void declare_futex(ConditionId condition) {
    if (raw(condition) >= futexes_.size()) futexes_.resize(raw(condition) + 1);
    futexes_[raw(condition)] = true;
  }

  /// The site's name without its suffix. Different stacks that reach one line are the sites `name`, `name#2` and so on.
  [[nodiscard]] std::string_view site_name(SiteId site) const {
    return stacks.contains(site) ? family_of(sites[site]) : sites[site];
  }
  /// The first site with the same site_name(). It stands for the source line, whatever the stack.
  [[nodiscard]] std::optional<SiteId> line_of(std::optional<SiteId> site) const {
    return site ? sites.find(site_name(*site)).value_or(*site) : site;
  }
  /// The frames of a site, innermost first. A site with no stack has its name as its only frame.
  [[nodiscard]] std::vector<std::string_view> frames_of(SiteId site) const;

  void add_read_finding(FindingKind kind, std::string note) {
    read_findings.push_back({.kind = kind, .note = static_cast<std::uint32_t>(notes.size())});
    notes.push_back(std::move(note));
  }
  /// For a format with no lines, where events are numbered from 1 instead.
  void add_numbered(Event event) {
    has_lines = false;
    event.line = events.size() + 1;
    events.push_back(event);
  }
  [[nodiscard]] std::string place_of(const Event& event) const {
    return (has_lines ? "line " : "event ") + std::to_string(event.line);
  }

  NameTable<ThreadId> threads{"threads", kMaxThreads};
  FamilyNames<LockId> locks{"locks", kMaxObjects};
  NameTable<SiteId> sites{"sites", kMaxNames};
  NameTable<FrameId> frames{"frames", kMaxNames};
  NameTable<ScopeId> scopes{"scopes", kMaxNames};
  NameTable<FiberId> fibers{"fibers", kMaxNames};
  FamilyNames<ConditionId> conditions{"conditions", kMaxObjects};
  std::map<SiteId, Stack> stacks;
  /// Where a lock was made or first taken. Only the first lock of a family has an entry.
  std::map<LockId, SiteId> origins;
  std::map<ScopeId, std::string> scope_sources;
  /// Readable names for threads that are identified by number, such as a kernel task's command.
  std::map<ThreadId, std::string> thread_labels;
  std::map<ThreadId, std::uint32_t> thread_processes;
  /// Notes on what the recorder could not see.
  std::vector<std::string> caveats;

  EventStore events;  ///< In file order.
  bool has_lines = true;
  std::optional<Window> window;
  std::map<ThreadId, OffCpuState> off_cpu_at_start;  ///< At the start of `window`.

  std::vector<Finding> read_findings;
  std::vector<std::string> notes;

 private:
  std::vector<std::uint8_t> lock_traits_;
  std::vector<bool> futexes_;
};

/// For a message or a table: the thread's name, and its label if it has one.
std::string thread_title(const Log& log, ThreadId thread);

}  // namespace ringside::log
