#include <fmt/format.h>
#include <fmt/ranges.h>

#include "log/text/parser.hpp"

namespace ringside::log {

// Up to 18 digits cannot overflow, so this loop has no overflow test. That saves 5% of a replay's time.
inline Time TextParser::time_in(std::string_view text) const {
  std::uint64_t value = 0;
  bool plain = text.size() <= 18;
  for (const char character : text) {
    const unsigned digit = static_cast<unsigned char>(character) - unsigned{'0'};
    plain &= digit <= 9;
    value = value * 10 + digit;
  }
  return plain ? static_cast<Time>(value) : Time{require_integer<std::int64_t>(text, "the time", line_)};
}

// Verbs match in any letter case, which is slow, so the answer for each spelling is cached.
inline std::optional<EventKind> TextParser::event_kind_of(std::string_view verb) {
  const std::size_t spelling = raw(verb_spellings_.intern(verb));
  if (spelling == spelled_kinds_.size()) spelled_kinds_.push_back(find_keyword<EventKind>(verb, kEventVerbs));
  return spelled_kinds_[spelling];
}

inline void TextParser::read_timed() {
  const Time time = time_in(fields_[0].text);
  require_fields(3, fields_.size(), "TIME THREAD VERB ...");
  const ThreadId thread = log_.threads.intern(fields_[1].text);
  if (const std::optional<EventKind> kind = event_kind_of(fields_[2].text)) [[likely]] {
    Event event = names_a_lock(*kind) ? lock_event(time, thread, *kind) : other_event(time, thread, *kind);
    event.line = line_;
    log_.events.push_back(event);
  } else if (const std::optional<RingVerb> verb = find_keyword<RingVerb>(fields_[2].text, kRingVerbs)) {
    read_ring_step(time, thread, *verb);
  } else if (fields_[1].text.starts_with('\'') || fields_[1].text.starts_with("“")) {
    refuse("quote a name with straight double quotes");
  } else {
    refuse(fmt::format("unknown verb {}; the verbs are {}, {}", support::excerpt(fields_[2].text),
                       fmt::join(kEventVerbs, ", "), fmt::join(kRingVerbs, ", ")));
  }
}

inline Event TextParser::lock_event(Time time, ThreadId thread, EventKind kind) {
  const bool is_mark = kind == EventKind::mark;
  const std::string_view form = is_mark ? "TIME THREAD mark LOCK at=SITE" : "TIME THREAD VERB LOCK [at=SITE]";
  require_fields(is_mark ? 5 : 4, 5, form);
  const LockId lock = intern_lock(fields_[3].text);
  const Event event = Event::on_lock(time, thread, kind, lock, site_in(4, form));
  if (event.is_shared()) note_use(lock, LockUse::shared);
  return event;
}

Event TextParser::other_event(Time time, ThreadId thread, EventKind kind) {
  switch (kind) {
    case EventKind::context_switch: return switch_event(time, thread);
    case EventKind::lost_switches: {
      constexpr std::string_view kForm = "TIME 0 lost cpu=CPU [explained]";
      require_fields(4, fields_.size() > 4 && is_keyword(fields_[4].text, "explained") ? 5 : 4, kForm);
      return Event::of_lost_switches(time, cpu_in(value_of(3, "cpu", kForm)), fields_.size() == 5);
    }
    case EventKind::begin:
      require_fields(4, 4, "TIME THREAD begin SCOPE");
      return Event::of_begin(time, thread, log_.scopes.intern(fields_[3].text));
    case EventKind::end: require_fields(3, 3, "TIME THREAD end"); return Event::of_end(time, thread);
    case EventKind::gap:
    case EventKind::skip: {
      constexpr std::string_view kForm = "TIME THREAD gap|skip [dropped=COUNT]";
      require_fields(3, 4, kForm);
      const std::string_view count = fields_.size() == 4 ? value_of(3, "dropped", kForm) : "0";
      return Event::of_thread(time, thread, kind, require_integer<std::uint32_t>(count, "the count", line_));
    }
    case EventKind::start:
    case EventKind::exit:
    case EventKind::unblock:
      require_fields(3, 3, "TIME THREAD start|exit|unblock");
      return Event::of_thread(time, thread, kind);
    case EventKind::stall: {
      constexpr std::string_view kForm = "TIME THREAD stall us=MICROSECONDS";
      require_fields(4, 4, kForm);
      return Event::of_thread(time, thread, kind,
                              require_integer<std::uint32_t>(value_of(3, "us", kForm), "the length", line_));
    }
    case EventKind::create:
    case EventKind::join:
    case EventKind::block:
    case EventKind::wake: {
      constexpr std::string_view kForm = "TIME THREAD create|join|block|wake OTHER [at=SITE]";
      require_fields(4, 5, kForm);
      return Event::on_thread(time, thread, kind, log_.threads.intern(fields_[3].text), site_in(4, kForm));
    }
    case EventKind::await:
    case EventKind::resume:
    case EventKind::notify: {
      constexpr std::string_view kForm = "TIME THREAD await|resume|notify CONDITION [at=SITE]";
      require_fields(4, 5, kForm);
      return Event::on_condition(time, thread, kind, log_.conditions.intern(fields_[3].text), site_in(4, kForm));
    }
    default:
      require_fields(4, 4, "TIME THREAD attach|detach FIBER");
      return Event::on_fiber(time, thread, kind, log_.fibers.intern(fields_[3].text));
  }
}

Event TextParser::switch_event(Time time, ThreadId old_thread) {
  constexpr std::string_view kForm = "TIME OLD switch NEW cpu=CPU [reason=REASON]";
  require_fields(5, 6, kForm);
  const std::optional<Option> fifth = fields_[4].option();
  const std::size_t cpu_field = fields_.size() == 6 && fifth && is_keyword(fifth->key, "reason") ? 5 : 4;
  ContextSwitch change{time, cpu_in(value_of(cpu_field, "cpu", kForm)), old_thread,
                       log_.threads.intern(fields_[3].text)};
  if (fields_.size() == 6) change.reason = reason_in(value_of(cpu_field == 4 ? 5 : 4, "reason", kForm));
  return Event::of_switch(change);
}

CpuId TextParser::cpu_in(std::string_view text) const {
  return CpuId{require_integer<std::uint16_t>(text, "the CPU", line_)};
}

SwitchReason TextParser::reason_in(std::string_view text) const {
  if (const std::optional<SwitchReason> reason = reason_named(text)) return *reason;
  refuse(
      fmt::format("unknown reason {}; use preempted, sleep, io, stopped, exited, unknown, or a Windows or FreeBSD name",
                  support::excerpt(text)));
}

void TextParser::read_ring_step(Time time, ThreadId thread, RingVerb verb) {
  const bool publishes = verb == RingVerb::publish;
  require_fields(3, publishes ? 4 : 3, publishes ? "TIME THREAD publish [SAMPLE]" : "TIME THREAD VERB");
  if (!script_.ring) refuse("a ring step needs a `ring CAPACITY` line above it");
  RingStep& step =
      script_.ring_steps.emplace_back(RingStep{.time = time, .thread = thread, .verb = verb, .line = line_});
  if (fields_.size() == 4) step.sample = fields_[3].text;
}

inline std::optional<SiteId> TextParser::site_in(std::size_t index, std::string_view form) {
  if (fields_.size() <= index) return std::nullopt;
  return log_.sites.intern(value_of(index, "at", form));
}

void TextParser::read(Fields fields, LineNumber line) {
  fields_ = fields;
  line_ = line;
  const char first = fields[0].text.empty() ? '"' : fields[0].text[0];
  if ((first >= '0' && first <= '9') || first == '-' || first == '+') return read_timed();
  read_statement();
}

}  // namespace ringside::log
