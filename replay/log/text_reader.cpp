#include "log/text_reader.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <fmt/format.h>
#include <ringside/sample.hpp>

#include "log/fields.hpp"

namespace ringside::log {
namespace {

using Fields = std::span<const Field>;

enum class Keyword : std::uint8_t { ringside, lock, thread, ring, ticks, pause, expect };
constexpr std::array<std::string_view, 7> kKeywords{"ringside", "lock", "thread", "ring", "ticks", "pause", "expect"};

bool is_header(Fields fields) {
  return fields.size() == 2 && is_keyword(fields[0].text, "ringside") && to_number<double>(fields[1].text);
}

bool has_statement_shape(Fields fields) {
  if (fields.size() < 2) return false;
  const std::optional<Keyword> keyword = find_keyword<Keyword>(fields[0].text, kKeywords);
  if (keyword == Keyword::lock) {
    return std::ranges::any_of(fields.subspan(2), [](const Field& field) {
      return is_keyword(field.text, "mutex") || is_keyword(field.text, "shared") ||
             is_keyword(field.text, "late-release");
    });
  }
  if (keyword) return to_number<double>(fields[1].text).has_value();
  return fields.size() > 2 && to_number<double>(fields[0].text) &&
         (find_keyword<EventKind>(fields[2].text, kEventVerbs) || find_keyword<RingVerb>(fields[2].text, kRingVerbs));
}

struct Opening {
  bool is_log = false;
  LineNumber title_lines = 0;  ///< The lines above the header, when it is the first statement.
};

Opening read_opening(std::string_view head) {
  constexpr int kMostTitleLines = 3;
  FieldSplitter splitter;
  int title_lines = 0;
  bool has_timed_line = false;
  for (LineNumber number = 1; !head.empty() && title_lines <= kMostTitleLines; ++number) {
    const std::string_view text = head.substr(0, head.find('\n'));
    head.remove_prefix(std::min(text.size() + 1, head.size()));
    try {
      const Fields fields = splitter.split_copy(text.substr(0, text.find('\r')), number);
      // A task in a perf trace can be named like a keyword, but no statement has a column such as `[002]`.
      const auto is_cpu_column = [](const Field& field) {
        return !field.quoted && field.text.starts_with('[') && field.text.ends_with(']');
      };
      if (fields.size() > 4 && std::ranges::any_of(fields.subspan(2), is_cpu_column) &&
          !to_number<double>(fields[0].text))
        return {};
      if (has_statement_shape(fields)) return {true, is_header(fields) && !has_timed_line ? number - 1 : 0};
      // An expectation above the header is no title: it says that the header will be refused.
      if (!fields.empty() && is_keyword(fields[0].text, "expect")) return {title_lines == 0, 0};
      // What starts with a time is no title, though it may be a mistyped event.
      has_timed_line |= fields.size() >= 3 && to_number<std::int64_t>(fields[0].text).has_value();
      if (!fields.empty()) ++title_lines;
    } catch (const InputError&) {
      ++title_lines;
    }
  }
  return {};
}

bool is_shared_verb(EventKind kind) {
  return kind == EventKind::wait_shared || kind == EventKind::obtain_shared || kind == EventKind::release_shared;
}

class TextReader {
 public:
  explicit TextReader(Log& log) : log_(log) {}

  void read(Fields fields, LineNumber line) {
    fields_ = fields;
    line_ = line;
    const char first = fields[0].text.empty() ? '"' : fields[0].text[0];
    if ((first >= '0' && first <= '9') || first == '-' || first == '+') return read_timed();
    const std::optional<Keyword> keyword = find_keyword<Keyword>(fields[0].text, kKeywords);
    if (!keyword) {
      refuse(fmt::format("a line starts with a time or one of {}, not {}; start a title or comment with #",
                         fmt::join(kKeywords, ", "), excerpt(fields[0].text)));
    }
    switch (*keyword) {
      case Keyword::ringside: return read_header();
      case Keyword::lock: return read_declaration();
      case Keyword::thread: return read_thread_label();
      case Keyword::ring: return read_ring();
      case Keyword::ticks: return read_ticks();
      case Keyword::pause: return read_pause();
      case Keyword::expect: return read_expectation();
    }
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(line_, cause); }

  void require_fields(std::size_t least, std::size_t most, std::string_view form) const {
    if (fields_.size() < least) refuse_missing(form);
    if (fields_.size() > most) refuse_field(most, form);
  }

  [[noreturn]] void refuse_missing(std::string_view form) const {
    refuse(fmt::format("a field is missing; the form is: {}", form));
  }

  [[noreturn]] void refuse_field(std::size_t index, std::string_view form) const {
    refuse(fmt::format("unexpected {}; the form is: {} (quote a name that has spaces)", excerpt(fields_[index].text),
                       form));
  }

  /// The value of a field that must be `key=value`.
  [[nodiscard]] std::string_view value_of(std::size_t index, std::string_view key, std::string_view form) const {
    const std::optional<Option> option = fields_[index].option();
    if (!option || !is_keyword(option->key, key)) refuse_field(index, form);
    return option->value;
  }

  void read_header() const {
    require_fields(2, 2, "ringside VERSION");
    if (to_number<int>(fields_[1].text) != kTextLogVersion) {
      refuse(fmt::format(
          "the log is of version {}, and this Ringside reads version {}; a later log needs a later Ringside",
          excerpt(fields_[1].text), kTextLogVersion));
    }
  }

  void read_declaration() {
    constexpr std::string_view kForm = "lock NAME mutex|shared [late-release] [non-recursive]";
    require_fields(3, 5, kForm);
    LockDeclaration declaration{.shared = is_keyword(fields_[2].text, "shared")};
    if (!declaration.shared && !is_keyword(fields_[2].text, "mutex")) refuse_field(2, kForm);
    for (std::size_t index = 3; index < fields_.size(); ++index) {
      if (is_keyword(fields_[index].text, "late-release")) {
        declaration.late_release = true;
      } else if (is_keyword(fields_[index].text, "non-recursive")) {
        declaration.non_recursive = true;
      } else {
        refuse_field(index, kForm);
      }
    }
    const LockId lock = intern_lock(fields_[1].text);
    if (log_.declarations.try_emplace(lock, declaration).first->second != declaration) {
      refuse(fmt::format("lock {} was declared differently before", excerpt(fields_[1].text)));
    }
    if (!declaration.shared) note_use(lock, LockUse::mutex);
  }

  void read_thread_label() {
    require_fields(3, 3, "thread THREAD LABEL");
    log_.thread_labels[log_.threads.intern(fields_[1].text)] = fields_[2].text;
  }

  void read_ring() {
    constexpr std::string_view kForm = "ring CAPACITY [start=POSITION]";
    require_fields(2, 3, kForm);
    if (log_.ring) refuse("a log has only one ring");
    RingSetup setup{.capacity = require_integer<std::uint64_t>(fields_[1].text, "the capacity", line_)};
    if (fields_.size() == 3) {
      setup.first_position = require_integer<std::uint64_t>(value_of(2, "start", kForm), "the start", line_);
      if (setup.first_position > kLastRingPosition + 1) refuse("the start is past the ring's last position");
    }
    log_.ring = setup;
  }

  void read_ticks() {
    require_fields(4, 4, "ticks START END FREQUENCY");
    log_.tick_intervals.push_back({Ticks{require_integer<std::int64_t>(fields_[1].text, "the start", line_)},
                                   Ticks{require_integer<std::int64_t>(fields_[2].text, "the end", line_)},
                                   Frequency{require_integer<std::int64_t>(fields_[3].text, "the frequency", line_)},
                                   line_});
  }

  void read_pause() {
    require_fields(2, 2, "pause NANOSECONDS");
    const std::optional<double> cost = to_number<double>(fields_[1].text);
    if (!cost || !std::isfinite(*cost)) {
      refuse(fmt::format("the cost of a pause must be a number such as 14.5, not {}", excerpt(fields_[1].text)));
    }
    log_.pauses.push_back(*cost);
  }

  void read_expectation() {
    constexpr std::string_view kForm = "expect SUBJECT... KEY=VALUE...";
    require_fields(3, fields_.size(), kForm);
    if (is_keyword(fields_[1].text, "refusal")) {
      constexpr std::string_view kRefusalForm = "expect refusal cause=TEXT";
      require_fields(3, 3, kRefusalForm);
      log_.refusal = {line_, std::string(value_of(2, "cause", kRefusalForm)), std::nullopt};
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
    log_.expectations.push_back(std::move(expectation));
  }

  // Up to 18 plain digits cannot overflow, and leaving that test out of the loop saves a twentieth of a replay.
  [[nodiscard]] Time time_in(std::string_view text) const {
    std::uint64_t value = 0;
    bool plain = text.size() <= 18;
    for (const char character : text) {
      const unsigned digit = static_cast<unsigned char>(character) - unsigned{'0'};
      plain &= digit <= 9;
      value = value * 10 + digit;
    }
    return plain ? static_cast<Time>(value) : Time{require_integer<std::int64_t>(text, "the time", line_)};
  }

  // Each spelling is compared with the keywords once.
  std::optional<EventKind> event_kind_of(std::string_view verb) {
    const std::size_t spelling = raw(verb_spellings_.intern(verb));
    if (spelling == spelled_kinds_.size()) spelled_kinds_.push_back(find_keyword<EventKind>(verb, kEventVerbs));
    return spelled_kinds_[spelling];
  }

  void read_timed() {
    const Time time = time_in(fields_[0].text);
    require_fields(3, fields_.size(), "TIME THREAD VERB ...");
    const ThreadId thread = log_.threads.intern(fields_[1].text);
    if (const std::optional<EventKind> kind = event_kind_of(fields_[2].text)) [[likely]] {
      Event event = *kind <= EventKind::mark ? lock_event(time, thread, *kind) : other_event(time, thread, *kind);
      event.line = line_;
      log_.events.push_back(event);
    } else if (const std::optional<RingVerb> verb = find_keyword<RingVerb>(fields_[2].text, kRingVerbs)) {
      read_ring_step(time, thread, *verb);
    } else if (fields_[1].text.starts_with('\'') || fields_[1].text.starts_with("“")) {
      refuse("quote a name with straight double quotes");
    } else {
      refuse(fmt::format("unknown verb {}; the verbs are {}, {}", excerpt(fields_[2].text),
                         fmt::join(kEventVerbs, ", "), fmt::join(kRingVerbs, ", ")));
    }
  }

  Event lock_event(Time time, ThreadId thread, EventKind kind) {
    const bool is_mark = kind == EventKind::mark;
    const std::string_view form = is_mark ? "TIME THREAD mark LOCK at=SITE" : "TIME THREAD VERB LOCK [at=SITE]";
    require_fields(is_mark ? 5 : 4, 5, form);
    const LockId lock = intern_lock(fields_[3].text);
    if (is_shared_verb(kind)) note_use(lock, LockUse::shared);
    if (fields_.size() == 4) return Event::on_lock(time, thread, kind, lock);
    const SiteId site = log_.sites.intern(value_of(4, "at", form));
    if (raw(site) >= Event::kSiteLimit) refuse(fmt::format("more than the limit of {} sites", Event::kSiteLimit));
    return Event::on_lock(time, thread, kind, lock, site);
  }

  Event other_event(Time time, ThreadId thread, EventKind kind) {
    switch (kind) {
      case EventKind::context_switch: return switch_event(time, thread);
      case EventKind::lost_switches: {
        constexpr std::string_view kForm = "TIME 0 lost cpu=CPU";
        require_fields(4, 4, kForm);
        return Event::of_lost_switches(time, cpu_in(value_of(3, "cpu", kForm)));
      }
      case EventKind::begin:
        require_fields(4, 4, "TIME THREAD begin SCOPE");
        return Event::of_begin(time, thread, log_.scopes.intern(fields_[3].text));
      case EventKind::end: require_fields(3, 3, "TIME THREAD end"); return Event::of_end(time, thread);
      default:
        require_fields(4, 4, "TIME THREAD attach|detach FIBER");
        return Event::on_fiber(time, thread, kind, log_.fibers.intern(fields_[3].text));
    }
  }

  Event switch_event(Time time, ThreadId old_thread) {
    constexpr std::string_view kForm = "TIME OLD switch NEW cpu=CPU [reason=REASON]";
    require_fields(5, 6, kForm);
    const std::optional<Option> fifth = fields_[4].option();
    const std::size_t cpu_field = fields_.size() == 6 && fifth && is_keyword(fifth->key, "reason") ? 5 : 4;
    ContextSwitch change{time, cpu_in(value_of(cpu_field, "cpu", kForm)), old_thread,
                         log_.threads.intern(fields_[3].text)};
    if (fields_.size() == 6) change.reason = reason_in(value_of(cpu_field == 4 ? 5 : 4, "reason", kForm));
    return Event::of_switch(change);
  }

  [[nodiscard]] CpuId cpu_in(std::string_view text) const {
    return CpuId{require_integer<std::uint16_t>(text, "the CPU", line_)};
  }

  [[nodiscard]] SwitchReason reason_in(std::string_view text) const {
    if (const std::optional<SwitchReason> reason = reason_named(text)) return *reason;
    refuse(fmt::format(
        "unknown reason {}; use preempted, sleep, io, stopped, exited, unknown, or a Windows or FreeBSD name",
        excerpt(text)));
  }

  void read_ring_step(Time time, ThreadId thread, RingVerb verb) {
    const bool publishes = verb == RingVerb::publish;
    require_fields(3, publishes ? 4 : 3, publishes ? "TIME THREAD publish [SAMPLE]" : "TIME THREAD VERB");
    if (!log_.ring) refuse("a ring step needs a `ring CAPACITY` line above it");
    RingStep& step =
        log_.ring_steps.emplace_back(RingStep{.time = time, .thread = thread, .verb = verb, .line = line_});
    if (fields_.size() == 4) step.sample = fields_[3].text;
  }

  enum class LockUse : std::uint8_t { unknown, mutex, shared };

  LockId intern_lock(std::string_view name) {
    const LockId lock = log_.locks.intern(name);
    if (raw(lock) == uses_.size()) uses_.push_back(LockUse::unknown);
    return lock;
  }

  void note_use(LockId lock, LockUse use) {
    if (uses_[raw(lock)] != LockUse::unknown && uses_[raw(lock)] != use) {
      refuse(fmt::format("lock {} is declared a mutex but used with shared verbs; declare it shared",
                         excerpt(log_.locks[lock])));
    }
    uses_[raw(lock)] = use;
  }

  Log& log_;
  Fields fields_;
  LineNumber line_ = 0;
  std::vector<LockUse> uses_;
  enum class Spelling : std::uint32_t {};
  NameTable<Spelling> verb_spellings_;
  std::vector<std::optional<EventKind>> spelled_kinds_;
};

}  // namespace

bool looks_like_text_log(std::string_view head) { return read_opening(head).is_log; }

Log read_text_log(LineReader& lines) {
  const LineNumber title_lines = read_opening(lines.head()).title_lines;
  Log log;
  TextReader reader(log);
  FieldSplitter splitter;
  bool has_statement = false;
  try {
    while (const std::optional<std::span<char>> line = lines.next()) {
      if (lines.line() <= title_lines) continue;
      const Fields fields = splitter.split(*line, lines.line());
      if (fields.empty()) continue;
      reader.read(fields, lines.line());
      has_statement = true;
    }
  } catch (const InputError& error) {
    if (!log.refusal) throw;
    Log refused;
    refused.refusal = {log.refusal->line, log.refusal->expected_cause, error.what()};
    return refused;
  }
  if (!has_statement) throw InputError(1, "the log is empty; it starts with the line `ringside 1`");
  return log;
}

Log parse_text_log(std::string_view text) {
  std::istringstream input{std::string(text)};
  LineReader lines(input);
  return read_text_log(lines);
}

}  // namespace ringside::log
