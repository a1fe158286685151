#include "log/text/writer.hpp"

#include <sstream>

#include <fmt/format.h>

#include "log/text/fields.hpp"
#include "log/text/reader.hpp"

namespace ringside::log {
namespace {

std::string site_operand(const Log& log, std::optional<SiteId> site) {
  return site ? " at=" + as_field(log.sites[*site]) : "";
}

std::string operands_of(const Log& log, const Event& event) {
  if (may_have_site(event.kind())) {
    const std::string subject = event.names_a_lock()        ? log.locks[event.lock()]
                                : event.names_a_condition() ? log.conditions[event.condition()]
                                                            : log.threads[event.other_thread()];
    return ' ' + as_field(subject) + site_operand(log, event.site());
  }
  if (event.counts_drops() && event.dropped() != 0) return fmt::format(" dropped={}", event.dropped());
  switch (event.kind()) {
    case EventKind::context_switch: {
      const ContextSwitch change = event.context_switch();
      return fmt::format(" {} cpu={} reason={}", as_field(log.threads[change.new_thread]), raw(change.cpu),
                         name_of(change.reason));
    }
    case EventKind::lost_switches:
      return fmt::format(" cpu={}{}", raw(event.cpu()), event.is_explained() ? " explained" : "");
    case EventKind::stall: return fmt::format(" us={}", event.subject());
    case EventKind::begin: return ' ' + as_field(log.scopes[event.scope()]);
    case EventKind::attach:
    case EventKind::detach: return ' ' + as_field(log.fibers[event.fiber()]);
    default: return {};
  }
}

// A reader numbers locks by first appearance, and a declaration counts as an appearance. To preserve the numbering,
// each declaration is written after the previous lock has appeared, and before any later lock does.
class DeclarationWriter {
 public:
  DeclarationWriter(const Log& log, std::ostream& output) : log_(log), output_(output) {}

  void write_up_to(std::uint32_t lock_count) {
    for (; written_ < lock_count; ++written_) write(LockId{written_});
  }

  /// The declarations up to the first undeclared lock. That is usually all of them.
  void write_leading() {
    while (log_.declaration_of(LockId{written_})) write(LockId{written_++});
  }

 private:
  void write(LockId lock) {
    const std::optional<LockDeclaration> declaration = log_.declaration_of(lock);
    if (!declaration) return;
    output_ << "lock " << as_field(log_.locks[lock]) << (declaration->shared ? " shared" : " mutex")
            << (declaration->late_release ? " late-release" : "")
            << (declaration->non_recursive ? " non-recursive" : "")
            << (declaration->prefers_writers ? " prefers-writers" : "")
            << (log_.origins.contains(lock) ? site_operand(log_, log_.origins.at(lock)) : "") << '\n';
  }

  const Log& log_;
  std::ostream& output_;
  std::uint32_t written_ = 0;
};

void write_ring(const LogFile& file, const RingSetup& ring, std::ostream& output) {
  output << "ring " << ring.capacity;
  if (ring.first_position != 0) output << " start=" << ring.first_position;
  output << '\n';
  for (const RingStep& step : file.script.ring_steps) {
    output << raw(step.time) << ' ' << as_field(file.trace.threads[step.thread]) << ' ' << kRingVerbs[raw(step.verb)]
           << (step.sample ? ' ' + as_field(*step.sample) : "") << '\n';
  }
}

void write_header(std::ostream& output) { output << "ringside " << kTextLogVersion << '\n'; }

void write_descriptions(const Log& log, std::ostream& output) {
  for (const auto& [scope, source] : log.scope_sources)
    output << "scope " << as_field(log.scopes[scope]) << " at=" << as_field(source) << '\n';
  for (std::uint32_t number = 0; number < log.conditions.size(); ++number) {
    if (log.is_futex(ConditionId{number})) output << "futex " << as_field(log.conditions[ConditionId{number}]) << '\n';
  }
  for (const auto& [site, stack] : log.stacks) {
    output << "stack " << as_field(log.sites[site]);
    for (const FrameId frame : stack) output << ' ' << as_field(log.frames[frame]);
    output << '\n';
  }
}

void write_trace(const Log& log, std::ostream& output) {
  for (const auto& [thread, label] : log.thread_labels) {
    output << "thread " << as_field(log.threads[thread]) << ' ' << as_field(label) << '\n';
  }

  for (const auto& [thread, process] : log.thread_processes) {
    output << "process " << process << ' ' << as_field(log.threads[thread]) << '\n';
  }

  write_descriptions(log, output);
  DeclarationWriter declarations(log, output);
  declarations.write_leading();
  for (const Event& event : log.events) {
    if (event.names_a_lock()) declarations.write_up_to(raw(event.lock()) + 1);
    output << to_text(log, event) << '\n';
  }
  declarations.write_up_to(log.locks.size());
}

}  // namespace

std::string to_text(const Log& log, const Event& event) {
  return fmt::format("{} {} {}{}", raw(event.time), as_field(log.threads[event.thread]), event.verb(),
                     operands_of(log, event));
}

std::string to_text(const Statement& expectation) {
  std::string text = "expect";
  for (const std::string& word : expectation.subject) text += ' ' + as_field(word);
  for (const Figure& figure : expectation.figures) text += ' ' + figure.key + '=' + as_field(figure.value);
  return text;
}

void write_comment(std::string_view comment, std::ostream& output) {
  std::istringstream lines{std::string(comment)};
  for (std::string line; std::getline(lines, line);) output << (line.empty() ? "#" : "# ") << line << '\n';
}

void write_text_log(const LogFile& file, std::ostream& output, std::string_view comment) {
  write_header(output);
  write_comment(comment, output);
  write_trace(file.trace, output);
  write_fixture_script(file, output);
}

void write_fixture_script(const LogFile& file, std::ostream& output) {
  const FixtureScript& script = file.script;
  for (const std::string& caveat : file.trace.caveats) output << "caveat " << as_field(caveat) << '\n';
  if (script.ring) write_ring(file, *script.ring, output);
  for (const TickInterval& interval : script.tick_intervals) {
    output << "ticks " << raw(interval.start) << ' ' << raw(interval.end) << ' ' << raw(interval.frequency) << '\n';
  }
  for (const double pause : script.pauses) output << fmt::format("pause {}\n", pause);
  for (const SpinRequest& request : script.spin_requests) {
    output << fmt::format("calibrate {} {} read={} frequency={} clock={}\n", raw(request.after), request.pause_ns,
                          request.read_ns, raw(request.frequency), SpinRequest::kClocks[raw(request.clock)]);
  }
  if (!script.expectations.empty()) output << '\n';
  for (const Statement& expectation : script.expectations) output << to_text(expectation) << '\n';
}

std::string to_text(const Log& log) {
  std::ostringstream output;
  write_header(output);
  write_trace(log, output);
  return std::move(output).str();
}

std::string to_text(const LogFile& file, std::string_view comment) {
  std::ostringstream output;
  write_text_log(file, output, comment);
  return std::move(output).str();
}

}  // namespace ringside::log
