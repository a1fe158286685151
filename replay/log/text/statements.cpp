#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ringside/sample.hpp>

#include "log/text/parser.hpp"
#include "log/text/reader.hpp"

namespace ringside::log {

void TextParser::read_statement() {
  const std::optional<Keyword> keyword = find_keyword<Keyword>(fields_[0].text, kKeywords);
  if (!keyword) {
    refuse(fmt::format("a line starts with a time or one of {}, not {}; start a title or comment with #",
                       fmt::join(kKeywords, ", "), support::excerpt(fields_[0].text)));
  }
  switch (*keyword) {
    case Keyword::ringside: return read_header();
    case Keyword::lock: return read_declaration();
    case Keyword::thread: return read_thread_label();
    case Keyword::process: return read_process();
    case Keyword::ring: return read_ring();
    case Keyword::ticks: return read_ticks();
    case Keyword::pause: return read_pause();
    case Keyword::calibrate: return read_spin_request();
    case Keyword::expect: return read_expectation();
    case Keyword::stack: return read_stack();
    case Keyword::futex:
      require_fields(2, 2, "futex CONDITION");
      return log_.declare_futex(log_.conditions.intern(fields_[1].text));
    case Keyword::scope:
      require_fields(3, 3, "scope SCOPE at=SOURCE");
      log_.scope_sources[log_.scopes.intern(fields_[1].text)] = value_of(2, "at", "scope SCOPE at=SOURCE");
      return;
    case Keyword::caveat:
      require_fields(2, 2, "caveat TEXT");
      log_.caveats.emplace_back(fields_[1].text);
      return;
  }
}

void TextParser::read_header() const {
  require_fields(2, 2, "ringside VERSION");
  if (to_number<int>(fields_[1].text) != kTextLogVersion) {
    refuse(
        fmt::format("the log is of version {}, and this Ringside reads version {}; a later log needs a later Ringside",
                    support::excerpt(fields_[1].text), kTextLogVersion));
  }
}

void TextParser::read_declaration() {
  constexpr std::string_view kForm =
      "lock NAME mutex|shared [late-release] [non-recursive] [prefers-writers] [at=SITE]";
  require_fields(3, 7, kForm);
  std::optional<SiteId> origin;
  LockDeclaration declaration{.shared = is_keyword(fields_[2].text, "shared")};
  if (!declaration.shared && !is_keyword(fields_[2].text, "mutex")) refuse_field(2, kForm);
  for (std::size_t index = 3; index < fields_.size(); ++index) {
    if (is_keyword(fields_[index].text, "late-release")) {
      declaration.late_release = true;
    } else if (is_keyword(fields_[index].text, "non-recursive")) {
      declaration.non_recursive = true;
    } else if (is_keyword(fields_[index].text, "prefers-writers")) {
      declaration.prefers_writers = true;
    } else {
      origin = log_.sites.intern(value_of(index, "at", kForm));
    }
  }
  const LockId lock = intern_lock(fields_[1].text);
  if (log_.declaration_of(lock).value_or(declaration) != declaration) {
    refuse(fmt::format("lock {} was declared differently before", support::excerpt(fields_[1].text)));
  }
  log_.declare(lock, declaration);
  if (origin) log_.origins[lock] = *origin;
  if (!declaration.shared) note_use(lock, LockUse::mutex);
}

void TextParser::read_stack() {
  require_fields(3, fields_.size(), "stack SITE FRAME...");
  Stack& stack = log_.stacks[log_.sites.intern(fields_[1].text)] = {};
  for (const Field& frame : fields_.subspan(2)) stack.push_back(log_.frames.intern(frame.text));
}

void TextParser::read_thread_label() {
  require_fields(3, 3, "thread THREAD LABEL");
  log_.thread_labels[log_.threads.intern(fields_[1].text)] = fields_[2].text;
}

void TextParser::read_ring() {
  constexpr std::string_view kForm = "ring CAPACITY [start=POSITION]";
  require_fields(2, 3, kForm);
  if (script_.ring) refuse("a log has only one ring");
  RingSetup setup{.capacity = require_integer<std::uint64_t>(fields_[1].text, "the capacity", line_)};
  if (fields_.size() == 3) {
    setup.first_position = require_integer<std::uint64_t>(value_of(2, "start", kForm), "the start", line_);
    if (setup.first_position > kLastRingPosition + 1) refuse("the start is past the ring's last position");
  }
  script_.ring = setup;
}

void TextParser::read_ticks() {
  require_fields(4, 4, "ticks START END FREQUENCY");
  script_.tick_intervals.push_back({Ticks{require_integer<std::int64_t>(fields_[1].text, "the start", line_)},
                                    Ticks{require_integer<std::int64_t>(fields_[2].text, "the end", line_)},
                                    Frequency{require_integer<std::int64_t>(fields_[3].text, "the frequency", line_)},
                                    line_});
}

void TextParser::read_pause() {
  require_fields(2, 2, "pause NANOSECONDS");
  const std::optional<double> cost = to_number<double>(fields_[1].text);
  if (!cost || !std::isfinite(*cost)) {
    refuse(fmt::format("the cost of a pause must be a number such as 14.5, not {}", support::excerpt(fields_[1].text)));
  }
  script_.pauses.push_back(*cost);
}

void TextParser::read_expectation() {
  constexpr std::string_view kForm = "expect SUBJECT... KEY=VALUE...";
  require_fields(3, fields_.size(), kForm);
  if (is_keyword(fields_[1].text, "refusal")) {
    constexpr std::string_view kRefusalForm = "expect refusal cause=TEXT";
    require_fields(3, 3, kRefusalForm);
    script_.refusal = {line_, std::string(value_of(2, "cause", kRefusalForm)), std::nullopt};
    return;
  }
  Statement expectation{.subject = {lower_case(fields_[1].text)}, .line = line_};
  for (std::size_t index = 2; index < fields_.size(); ++index) {
    if (const std::optional<Option> option = fields_[index].option()) {
      expectation.figures.push_back({lower_case(option->key), std::string(option->value)});
    } else if (expectation.figures.empty()) {
      expectation.subject.emplace_back(fields_[index].text);
    } else {
      refuse_field(index, kForm);
    }
  }
  if (expectation.figures.empty()) refuse(fmt::format("nothing is expected; the form is: {}", kForm));
  script_.expectations.push_back(std::move(expectation));
}

void TextParser::read_process() {
  require_fields(3, 3, "process PROCESS THREAD");
  log_.thread_processes[log_.threads.intern(fields_[2].text)] =
      require_integer<std::uint32_t>(fields_[1].text, "the process", line_);
}

double TextParser::nanoseconds_in(std::string_view text) const {
  const std::optional<double> time = to_number<double>(text);
  if (time && *time >= 0 && *time <= 1e9) return *time;
  refuse(fmt::format("a cost must be from 0 to 1e9 nanoseconds, not {}", support::excerpt(text)));
}

void TextParser::read_spin_request() {
  constexpr std::string_view kForm = "calibrate AFTER PAUSE [read=NS] [frequency=HZ] [clock=steady|frozen|backward]";
  require_fields(3, 6, kForm);
  SpinRequest request{Duration{require_integer<std::uint64_t>(fields_[1].text, "the delay", line_)},
                      nanoseconds_in(fields_[2].text)};
  for (std::size_t index = 3; index < fields_.size(); ++index) {
    const Option option = fields_[index].option().value_or(Option{});
    if (is_keyword(option.key, "read")) {
      request.read_ns = nanoseconds_in(option.value);
    } else if (is_keyword(option.key, "frequency")) {
      request.frequency = Frequency{require_integer<std::int64_t>(option.value, "the frequency", line_)};
    } else if (const std::optional<SpinRequest::Clock> clock =
                   find_keyword<SpinRequest::Clock>(value_of(index, "clock", kForm), SpinRequest::kClocks)) {
      request.clock = *clock;
    } else {
      refuse_field(index, kForm);
    }
  }
  script_.spin_requests.push_back(request);
}

}  // namespace ringside::log
