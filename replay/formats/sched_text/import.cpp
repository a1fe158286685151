#include "formats/sched_text/import.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "formats/task_state.hpp"
#include "log/text/fields.hpp"

namespace ringside::formats {
namespace {

using log::InputError;
using log::LineNumber;
using Text = std::string_view;

constexpr std::size_t kAbsent = Text::npos;
constexpr Text kBlanks = " \t";
constexpr Text kDigits = "0123456789";
constexpr Text kEventName = "sched_switch:";
// A task's name has at most 15 characters, so the columns before an event's name never reach this far into a line.
constexpr std::size_t kLongestColumns = 200;

Text trimmed(Text text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

Text take_last_word(Text& text) {
  text = trimmed(text);
  const Text word = text.substr(text.find_last_of(kBlanks) + 1);
  text.remove_suffix(word.size());
  return word;
}

Text leading_digits(Text text) { return text.substr(0, text.find_first_not_of(kDigits)); }
bool is_digits(Text text) { return !text.empty() && leading_digits(text).size() == text.size(); }

/// `SECONDS.FRACTION:`, or a bare count from a counter clock.
std::optional<Time> time_in(Text word, LineNumber line) {
  if (!word.ends_with(':')) return std::nullopt;
  word.remove_suffix(1);
  const std::size_t point = word.find('.');
  const Text seconds = word.substr(0, point);
  const Text fraction = point == kAbsent ? Text("0") : word.substr(point + 1);
  if (leading_digits(word).empty()) return std::nullopt;
  if (!is_digits(seconds) || !is_digits(fraction)) {
    throw InputError(line,
                     fmt::format("the time must be seconds with a decimal point, not {}", support::excerpt(word)));
  }
  if (point == kAbsent) {
    throw InputError(line,
                     "the time is a raw counter and not seconds; record with the local, global or mono trace clock");
  }
  if (fraction.size() > 9) throw InputError(line, "the time has more than 9 decimals");
  const std::string nanoseconds = fmt::format("{}{:0<9}", seconds, fraction);
  return Time{log::require_integer<std::int64_t>(nanoseconds, "the time in nanoseconds", line)};
}

/// From the columns before the time: `[002]` and perhaps flags, or the latency layout's `2d..3.`.
std::optional<Text> cpu_in(Text columns) {
  const Text last = take_last_word(columns);
  for (const Text word : {last, take_last_word(columns)}) {
    if (word.starts_with('[') && word.ends_with(']') && is_digits(word.substr(1, word.size() - 2))) {
      return word.substr(1, word.size() - 2);
    }
  }
  const Text digits = leading_digits(last);
  return digits.empty() || digits.size() == last.size() || last[digits.size()] == '/' ? std::nullopt
                                                                                      : std::optional(digits);
}

struct Stamp {
  Time time;
  CpuId cpu;
};

/// Reads backwards from the event's name, since the task name at the front may hold anything.
std::optional<Stamp> stamp_before_event(Text columns, LineNumber line) {
  if (columns.ends_with("sched:")) columns.remove_suffix(Text("sched:").size());
  Text word = take_last_word(columns);
  if (is_digits(word)) word = take_last_word(columns);  // perf's sample period
  const std::optional<Time> time = time_in(word, line);
  if (!time) return std::nullopt;
  const std::optional<Text> cpu = cpu_in(columns);
  if (!cpu)
    throw InputError(line, "the switch has no CPU column; with perf, record with --sample-cpu and add cpu to -F");
  return Stamp{*time, CpuId{log::require_integer<std::uint16_t>(*cpu, "the CPU", line)}};
}

struct Task {
  Text command;
  Text id;
};

struct SwitchText {
  Task old_task;
  Text state;
  Task new_task;
  bool has_last_priority = false;
};

Text value_after(Text text, std::size_t key_place, Text key) {
  const Text rest = text.substr(key_place + key.size());
  return rest.substr(0, rest.find_first_of(" \t\\"));
}

// Commands are free text, so each is delimited by the keys on both sides of it.
std::optional<SwitchText> read_keyed_form(Text text) {
  const std::size_t state = text.find("prev_state=", text.find("prev_pid="));
  const std::size_t old_id = text.rfind("prev_pid=", state);
  const std::size_t new_command = text.find("next_comm=", state);
  const std::size_t new_id = text.rfind("next_pid=");
  if (new_command == kAbsent || new_id == kAbsent || new_id < new_command) return std::nullopt;
  constexpr std::size_t kKeyLength = Text("prev_comm=").size();
  return SwitchText{
      {trimmed(text.substr(0, old_id).substr(kKeyLength)), value_after(text, old_id, "prev_pid=")},
      value_after(text, state, "prev_state="),
      {trimmed(text.substr(0, new_id).substr(new_command + kKeyLength)), value_after(text, new_id, "next_pid=")},
      text.find("next_prio=", new_id) != kAbsent};
}

/// `name:pid [prio]`, where the name may have colons of its own.
std::optional<Task> read_short_task(Text text) {
  const std::size_t priority = text.rfind('[');
  if (priority == kAbsent || text.find(']', priority) == kAbsent) return std::nullopt;
  text = trimmed(text.substr(0, priority));
  const std::size_t colon = text.rfind(':');
  if (colon == kAbsent) return std::nullopt;
  return Task{text.substr(0, colon), text.substr(colon + 1)};
}

std::optional<SwitchText> read_short_form(Text text) {
  for (std::size_t arrow = text.find("==>"); arrow != kAbsent; arrow = text.find("==>", arrow + 1)) {
    if (arrow > kLongestColumns) break;
    Text left = text.substr(0, arrow);
    const Text state = take_last_word(left);
    const std::optional<Task> old_task = read_short_task(left);
    const std::optional<Task> new_task = read_short_task(text.substr(arrow + 3));
    if (old_task && new_task) return SwitchText{*old_task, state, *new_task, true};
  }
  return std::nullopt;
}

/// The CPU of `CPU:2 [17 EVENTS DROPPED]`, `CPU:2 [EVENTS DROPPED]` or `CPU:0 [LOST 1 EVENTS]`.
std::optional<Text> cpu_of_lost_events(Text line) {
  line = trimmed(line);
  // trace-cmd puts the name of a buffer instance in front.
  if (const Text instance = line.substr(0, line.find(' ')); instance.ends_with(':') && instance != "CPU:")
    line = trimmed(line.substr(instance.size()));
  if (!line.starts_with("CPU:")) return std::nullopt;
  if (line.find("EVENTS DROPPED]") == kAbsent && line.find("[LOST ") == kAbsent) return std::nullopt;
  return leading_digits(trimmed(line.substr(Text("CPU:").size())));
}

/// From `comm=a pid=7 prio=120 ...` or `a:7 [120] ...`. Nothing when the line is cut short.
std::optional<Text> woken_id_in(Text text) {
  if (const std::size_t key = text.rfind(" pid=", text.rfind(" prio=")); key != kAbsent) {
    const Text id = value_after(text, key, " pid=");
    return is_digits(id) && text.find(" prio=") != kAbsent ? std::optional(id) : std::nullopt;
  }
  const std::optional<Task> task = read_short_task(text);
  return task && is_digits(task->id) ? std::optional(task->id) : std::nullopt;
}

/// Reads `perf script --show-switch-events`: `COMMAND [PID/]TID [CPU] TIME: PERF_RECORD_SWITCH IN|OUT [preempt] ...`.
/// Each line describes only one thread, so the other side of its switch is thread 0.
struct PerfSwitchReader {
  void read(Text columns, Text record, LineNumber line) {
    const std::optional<Stamp> stamp = stamp_before_event(columns, line);
    if (!stamp) return;
    take_last_word(columns), take_last_word(columns);
    const Text ids = take_last_word(columns);
    const std::int64_t id = log::require_integer<std::int64_t>(ids.substr(ids.find('/') + 1), "a pid", line);
    const bool leaves = record.find(" OUT") != kAbsent;
    ThreadId& occupant = occupants[stamp->cpu];
    // A thread that has exited has no id by the time of its last switch.
    const ThreadId thread = id < 0 ? occupant : log.threads.intern(std::to_string(id));
    if (thread == kIdleThread) return;
    if (id > 0) log.thread_labels[thread] = trimmed(columns);
    ContextSwitch change{stamp->time, stamp->cpu, thread, kIdleThread,
                         id < 0 ? SwitchReason::exited : SwitchReason::sleep};
    if (!leaves) std::swap(change.old_thread, change.new_thread);
    if (!leaves || record.find("preempt") != kAbsent) change.reason = SwitchReason::preempted;
    // When only some processes are traced, an exiting thread's last switch-out is missing.
    if (!leaves && occupant != kIdleThread) add(log::Event::of_lost_switches(stamp->time, stamp->cpu, true), line);
    occupant = change.new_thread;
    add(log::Event::of_switch(change), line);
    follows_some_processes |= record.find("_CPU_WIDE") == kAbsent;
  }

  void lose(Stamp stamp, LineNumber line) {
    if (occupants.erase(stamp.cpu) != 0) add(log::Event::of_lost_switches(stamp.time, stamp.cpu, false), line);
  }

  void add(log::Event event, LineNumber line) {
    event.line = line;
    log.events.push_back(event);
  }

  log::Log log;
  std::map<CpuId, ThreadId> occupants;
  bool follows_some_processes = false;
};

class SchedTextReader {
 public:
  void read(Text text, LineNumber line) {
    if (const std::optional<Text> cpu = cpu_of_lost_events(text)) {
      return read_loss(CpuId{log::require_integer<std::uint16_t>(*cpu, "the CPU", line)}, line);
    }
    if (trimmed(text).starts_with("# ")) return;
    if (const std::size_t name = text.substr(0, kLongestColumns).find(" PERF_RECORD_LOST "); name != kAbsent) {
      if (const std::optional<Stamp> stamp = stamp_before_event(text.substr(0, name), line)) {
        perf_switches_.lose(*stamp, line);
        return read_loss(stamp->cpu, line);
      }
    }
    // A task's name may contain this text too, so every occurrence is tried. No other event has this prefix, and
    // matching the prefix also finds a line that is cut off inside the event's name.
    constexpr Text kOpening = "sched_sw";
    for (std::size_t name = text.find(kOpening); name != kAbsent; name = text.find(kOpening, name + 1)) {
      const Text found = text.substr(name, kEventName.size());
      const std::optional<Stamp> stamp =
          kEventName.starts_with(found) ? stamp_before_event(text.substr(0, name), line) : std::nullopt;
      if (stamp) return read_switch(*stamp, trimmed(text.substr(name + found.size())), line);
      if (name > kLongestColumns) break;
    }
    if (text.find("==>") != kAbsent && text.find("sched_switch") != kAbsent) refuse_if_pasted(text, line);
    if (text.find("sched_wak") != kAbsent) read_wake_up(text, line);
    if (const std::size_t name = text.find(" PERF_RECORD_SWITCH"); name < kLongestColumns)
      perf_switches_.read(text.substr(0, name), text.substr(name), line);
  }

  [[nodiscard]] bool saw_a_switch() const noexcept { return saw_a_switch_ || !perf_switches_.log.events.empty(); }

  log::Log finish() && {
    // sched_switch has more detail.
    // But when only some processes are traced, it misses each switch in from an untraced process.
    if (!saw_a_switch_ || perf_switches_.follows_some_processes) return std::move(perf_switches_.log);
    while (!waiting_markers_.empty()) place_marker(waiting_markers_.begin()->first, latest_);
    return std::move(log_);
  }

 private:
  static void refuse_if_pasted(Text text, LineNumber line) {
    if (!log::pasted_character_in(text).empty()) throw InputError(line, "the switch cannot be read");
  }

  void read_wake_up(Text text, LineNumber line) {
    for (const Text event : {"sched_waking:", "sched_wakeup:", "sched_wakeup_new:"}) {
      const std::size_t name = text.find(event);
      if (name > kLongestColumns || !saw_a_switch_) continue;
      const std::optional<Stamp> stamp = stamp_before_event(text.substr(0, name), line);
      const std::optional<Text> id = woken_id_in(text.substr(name + event.size()));
      if (stamp && id)
        add(log::Event::on_thread(stamp->time, kIdleThread, log::EventKind::wake, log_.threads.intern(*id)), line);
    }
  }

  // Of several lost-events lines in a row, only the last waits for its CPU's next switch.
  // The others get the latest time seen.
  void read_loss(CpuId cpu, LineNumber line) {
    place_marker(cpu, latest_);
    waiting_markers_[cpu] = line;
  }

  void read_switch(Stamp stamp, Text text, LineNumber line) {
    saw_a_switch_ = true;
    const std::optional<SwitchText> fields =
        text.starts_with("prev_comm=") ? read_keyed_form(text) : read_short_form(text);
    // If earlier lines end in a priority and this one does not, it may have been cut off inside the new thread's id.
    if (!fields || fields->new_task.id.empty() || (ends_in_priority_ && !fields->has_last_priority)) {
      refuse_if_pasted(text, line);
      log_.read_findings.push_back({.kind = log::FindingKind::truncated, .line = line});
      cut_switches_.try_emplace(stamp.cpu, line);
      return;
    }
    ends_in_priority_ = fields->has_last_priority;
    latest_ = std::max(latest_, stamp.time);
    // A truncated switch counts as lost, but is marked only when its CPU has a later switch.
    if (const auto cut = cut_switches_.extract(stamp.cpu)) waiting_markers_.try_emplace(stamp.cpu, cut.mapped());
    place_marker(stamp.cpu, stamp.time);
    add(log::Event::of_switch({stamp.time, stamp.cpu, thread_of(fields->old_task, line),
                               thread_of(fields->new_task, line), linux_reason(fields->state)}),
        line);
  }

  ThreadId thread_of(const Task& task, LineNumber line) {
    const ThreadId thread =
        log_.threads.intern(std::to_string(log::require_integer<std::int64_t>(task.id, "a pid", line)));
    if (thread != kIdleThread) log_.thread_labels[thread] = trimmed(task.command);
    return thread;
  }

  // A lost-events line has no timestamp. It takes the time of its CPU's next switch, where the gap ends.
  void place_marker(CpuId cpu, Time time) {
    if (const auto marker = waiting_markers_.extract(cpu))
      add(log::Event::of_lost_switches(time, cpu), marker.mapped());
  }

  void add(log::Event event, LineNumber line) {
    event.line = line;
    log_.events.push_back(event);
  }

  log::Log log_;
  PerfSwitchReader perf_switches_;
  std::map<CpuId, LineNumber> waiting_markers_;
  std::map<CpuId, LineNumber> cut_switches_;
  Time latest_{};
  bool saw_a_switch_ = false;
  bool ends_in_priority_ = false;
};

}  // namespace

log::Log read_sched_text(log::LineReader& lines) {
  const bool has_trace_header = lines.head().find("# tracer:") != kAbsent || lines.head().starts_with("cpus=");
  SchedTextReader reader;
  try {
    lines.for_each([&](std::span<char> line) { reader.read({line.data(), line.size()}, lines.line()); });
  } catch (const log::LineTooLong& error) {
    if (reader.saw_a_switch() || has_trace_header) throw;
    throw log::UnknownFormat(error.line(), error.what());
  }
  if (reader.saw_a_switch()) return std::move(reader).finish();
  if (has_trace_header) throw InputError(1, "the trace has no sched_switch event; record it with that event enabled");
  throw log::UnknownFormat(1,
                           "not a Ringside log or a trace with sched_switch events; if it is a log, put `ringside 1` "
                           "above it to see what is wrong");
}

}  // namespace ringside::formats
