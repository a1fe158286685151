#include "explore/report/failure_report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "explore/report/history_rows.hpp"
#include "support/wording.hpp"
#include "symbols/process_symbols.hpp"

namespace ringside::explorer {
namespace {

class Narrator {
 public:
  explicit Narrator(const Execution& execution) : execution_(execution), graph_(execution.graph()) {}

  [[nodiscard]] std::string party(const Failure::Party& party) const {
    const std::string variable = variable_of(party.trace);
    std::string text =
        fmt::format("  thread {} {}{}", party.thread, party.verb, variable.empty() ? "" : ' ' + variable);
    const CallSite& frames = execution_.tracer().point(party.trace).frames;
    const std::optional<symbols::UserLine> line = line_of(party.trace);
    text += describe_site(frames) + '\n';
    return !line || line->text().empty() ? text : text + fmt::format("      {}\n", line->text());
  }

  /// For a failure with one party, such as an assertion: the last stale read and the write that it missed, or else the
  /// last read of another thread's write.
  [[nodiscard]] std::string likely_cause() const {
    EventId chosen = kNone;
    for (EventId id = 0; id < graph_.size(); ++id) {
      const Event& event = graph_[id];
      if (event.kind != EventKind::read || !is_atomic_access(event.operation.action)) continue;
      const bool crosses_threads = event.step.link != kNone && graph_[event.step.link].thread() != event.thread();
      if (passed_over(id) != kNone || (crosses_threads && (chosen == kNone || passed_over(chosen) == kNone)))
        chosen = id;
    }
    if (chosen == kNone) return {};
    const Event& read = graph_[chosen];
    const bool is_stale = passed_over(chosen) != kNone;
    const Event& write = graph_[is_stale ? passed_over(chosen) : read.step.link];
    return party({write.thread(), write.operation.trace,
                  fmt::format("stores {} ({}) to", value_of(write), name_of(write.order))}) +
           party({read.thread(), read.operation.trace,
                  fmt::format("{} {} ({}) from", is_stale ? "still reads" : "reads", value_of(read),
                              name_of(read.order))});
  }

  [[nodiscard]] std::string action(EventId id) const {
    const Event& event = graph_[id];
    const Operation& operation = event.operation;
    if (event.kind == EventKind::spawn) return fmt::format("starts thread {}", event.step.link);
    if (event.kind == EventKind::join) return fmt::format("joins thread {}", operation.joined_thread());
    if (event.kind == EventKind::finish) return "ends";
    if (operation.action == Action::expire) return "times out, since no thread can go on";
    if (event.kind == EventKind::fence) return fmt::format("fence {}", name_of(event.order));
    if (operation.action == Action::choose) return fmt::format("chooses {}", event.step.variant);
    if (operation.action == Action::choose_block) {
      return event.step.variant == 0 ? "allocates a new block"
                                     : fmt::format("allocates a block that thread {} frees", event.step.variant - 1);
    }
    const std::string variable = variable_of(operation.trace);
    const std::string what = fmt::format("{}{}{}{}", operation.is_racy ? "racy " : "", name_of(operation.action),
                                         variable.empty() ? "" : " ", variable);
    if (event.is_write())
      return is_atomic_access(operation.action)
                 ? fmt::format("{} = {} ({})", what, value_of(event), name_of(event.order))
                 : what;

    const Effect effect = effect_of(operation, event.value, event.step.variant);
    const bool is_spurious = operation.may_be_spurious && event.step.variant != 0;
    if (!is_atomic_access(operation.action)) {
      if (effect.kind == Effect::Kind::blocks) return what + ": blocks";
      if (is_spurious) return what + ": wakes spuriously";
      return what + (operation.gives_up && effect.kind == Effect::Kind::reads ? ": gives up" : "");
    }
    std::string outcome;
    if (effect.kind == Effect::Kind::writes) outcome = ", now " + value_text(effect.written, operation.size);
    if (effect.kind == Effect::Kind::reads && operation.action != Action::load)
      outcome = is_spurious ? ", fails spuriously" : ", fails";
    return fmt::format("{} -> {}{} ({})", what, value_of(event), outcome, name_of(event.order));
  }

  [[nodiscard]] std::string place(EventId id) const {
    const std::optional<symbols::UserLine> line = line_of(graph_[id].operation.trace);
    return line ? line->brief() : "";
  }

  /// The newest earlier write that the read did not take, or kNone.
  [[nodiscard]] EventId passed_over(EventId id) const {
    const Event& event = graph_[id];
    if (event.location == kNone || event.kind == EventKind::update_write) return kNone;
    const int own_rank = event.is_write() ? event.rank : graph_.rank_of(event.step.link);
    for (int rank = graph_.newest_rank(event.location); rank > own_rank; --rank) {
      if (graph_.write_at(event.location, rank) < id) return graph_.write_at(event.location, rank);
    }
    return kNone;
  }

 private:
  [[nodiscard]] std::optional<symbols::UserLine> line_of(TraceId trace) const {
    return symbols::ProcessSymbols::instance().user_line(execution_.tracer().point(trace).frames);
  }

  [[nodiscard]] std::string variable_of(TraceId trace) const {
    const TracePoint& point = execution_.tracer().point(trace);
    if (point.address == 0) return {};
    const bool is_in_body = kBodySpace.contains(point.address);
    const ThreadNumber owner = is_in_body ? owner_of(point.address) : 0;
    if (is_in_body && heap_of(owner).contains(point.address)) {
      const std::optional<symbols::UserLine> line = line_of(point.origin);
      return fmt::format(
          "new@{}{}", line ? line->brief() : "?",
          point.heap_offset == 0 ? "" : fmt::format("{:+}", static_cast<std::ptrdiff_t>(point.heap_offset)));
    }
    if (const std::optional<std::string> name = symbols::ProcessSymbols::instance().variable_at(
            point.address, execution_.tracer().point(point.origin).frames))
      return *name;
    if (!is_in_body) return "memory outside the body";
    if (!stack_of(owner).contains(point.address)) return fmt::format("a thread_local of thread {}", owner);
    return fmt::format("stack{}-{}", owner, stack_of(owner).end - point.address);
  }

  static std::string value_text(Value value, std::uint16_t size) {
    if (size > sizeof(Value)) return fmt::format("value#{:04x}", static_cast<std::uint16_t>(value));
    const std::uint64_t low = static_cast<std::uint64_t>(value);
    if (size == sizeof(std::int32_t)) return std::to_string(static_cast<std::int32_t>(low));
    const bool is_small = value >> 64 == 0 && low + 0x10'0000 < 0x20'0000;
    return is_small ? std::to_string(static_cast<std::int64_t>(low)) : fmt::format("{:#x}", value);
  }
  static std::string value_of(const Event& event) { return value_text(event.value, event.operation.size); }

  const Execution& execution_;
  const Graph& graph_;
};

/// A message may have several lines, and any bytes.
std::string indented(std::string_view message) {
  std::string text;
  while (!message.empty()) {
    const std::string_view line = message.substr(0, message.find('\n'));
    message.remove_prefix(std::min(line.size() + 1, message.size()));
    const bool has_controls = std::ranges::any_of(line, [](unsigned char character) { return character < ' '; });
    text += (text.empty() ? "" : "\n    ") + (has_controls ? support::shown(line) : std::string(line));
  }
  return text;
}

}  // namespace

std::string_view title_of(Verdict verdict) {
  constexpr std::array<std::string_view, 13> kTitles{
      "passed", "assertion", "exception",      "data race", "use after free",   "deadlock",     "endless spin",
      "crash",  "error",     "invalid access", "leak",      "not linearizable", "not lock-free"};
  return kTitles.at(static_cast<std::size_t>(verdict));
}

std::string describe_site(const CallSite& site) {
  symbols::ProcessSymbols& symbols = symbols::ProcessSymbols::instance();
  const std::optional<symbols::UserLine> line = symbols.user_line(site);
  if (!line) return {};
  std::string text = " at " + line->brief();
  if (!line->library.empty() && !line->library.starts_with("gthr")) text += ", inside " + line->library;
  // A line of an installed library says little without the user's own line that led to it.
  const std::optional<symbols::UserLine> own =
      symbols::is_system_header(line->path) ? symbols.user_line(site, symbols::is_system_header) : std::nullopt;
  return own ? text + ", called from " + own->brief() : text;
}

std::string describe_conflict(const Execution& execution) {
  const Failure& failure = *execution.failure();
  const Narrator narrator(execution);
  std::string text = fmt::format("{}: {}\n", title_of(failure.verdict), indented(failure.message));
  const bool is_one_sided = failure.verdict == Verdict::assertion || failure.verdict == Verdict::exception ||
                            failure.verdict == Verdict::crash;
  if (is_one_sided) text += narrator.likely_cause();
  // No one thread is to blame for that.
  if (failure.verdict != Verdict::not_linearizable) {
    for (const Failure::Party& party : failure.parties) text += narrator.party(party);
  }
  const Referee* const referee = execution.subject().referee;
  return referee != nullptr ? text + referee->describe_calls() : text;
}

std::string describe_steps_before_accesses(const Failure& failure) {
  const bool is_conflict = failure.verdict == Verdict::data_race || failure.verdict == Verdict::use_after_free;
  if (!is_conflict || failure.parties.size() != 2 || failure.parties[0].thread == failure.parties[1].thread) return {};
  const ThreadNumber earlier = failure.parties[0].thread;
  return fmt::format("The first of these came when thread {} had taken {}.\n", earlier,
                     support::counted(failure.rests_on.counts[earlier], "step"));
}

std::string name_of_outside_variable(Address address) {
  return symbols::ProcessSymbols::instance().variable_at(address, {}).value_or("a variable outside the body");
}

std::string describe_carry_over(std::optional<Address> variable) {
  if (!variable) return {};
  return fmt::format(
      "Note: {} keeps its value from one execution to the next, which can hide a failure or invent one. "
      "Make it inside the body, or set it there first.\n",
      name_of_outside_variable(*variable));
}

std::string describe_history(const Execution& execution) {
  const Graph& graph = execution.graph();
  const Narrator narrator(execution);
  const Referee* const referee = execution.subject().referee;
  std::string text;
  for (const HistoryRow& row : history_rows(graph, [&](EventId id) { return narrator.passed_over(id) != kNone; })) {
    if (row.left_out != 0) {
      text += row.round == 0
                  ? fmt::format("   ...  {} that only the schedule has\n", support::counted(row.left_out, "step"))
                  : fmt::format("   ...  {} of the last {}\n", support::counted(row.left_out / row.round, "more round"),
                                row.round == 1 ? "step" : support::counted(row.round, "step"));
      continue;
    }
    const EventId id = row.event;
    const EventId missed = narrator.passed_over(id);
    if (const std::string heading = referee != nullptr ? referee->heading_of(graph[id]) : ""; !heading.empty())
      text += fmt::format("  call  thread {:<2} {}\n", graph[id].thread(), heading);
    std::string line = fmt::format("{:6}  thread {:<2} {:<52} {}", id + 1, graph[id].thread(), narrator.action(id),
                                   narrator.place(id));
    if (missed != kNone) {
      // An update is shown once, at its read.
      const EventId shown = graph[missed].kind == EventKind::update_write ? graph[missed].previous : missed;
      line += fmt::format(
          graph[id].is_write() ? fmt::runtime("  OVERTAKEN by step {}") : fmt::runtime("  STALE: misses step {}"),
          shown + 1);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text.empty() ? text : "History:\n" + text;
}

std::string describe_event(const Execution& execution, EventId event) {
  const Narrator narrator(execution);
  const std::string place = narrator.place(event);
  return narrator.action(event) + (place.empty() ? "" : " at " + place);
}

}  // namespace ringside::explorer
