#pragma once

#include <array>
#include <span>

#include "log/log_file.hpp"
#include "log/text/fields.hpp"

namespace ringside::log {

enum class Keyword : std::uint8_t {
  ringside,
  lock,
  thread,
  process,
  ring,
  ticks,
  pause,
  calibrate,
  expect,
  stack,
  futex,
  scope,
  caveat
};
inline constexpr std::array<std::string_view, 13> kKeywords{"ringside", "lock",  "thread",    "process", "ring",
                                                            "ticks",    "pause", "calibrate", "expect",  "stack",
                                                            "futex",    "scope", "caveat"};

/// Adds the text log's statements to a log, a line at a time. Throws InputError.
class TextParser {
 public:
  explicit TextParser(LogFile& file) : log_(file.trace), script_(file.script), uses_(log_.locks.size()) {}

  void read(Fields fields, LineNumber line);

 private:
  // Lines that start with a keyword, in statements.cpp.
  void read_statement();
  void read_header() const;
  void read_declaration();
  void read_thread_label();
  void read_stack();
  void read_ring();
  void read_ticks();
  void read_pause();
  void read_expectation();
  void read_process();
  void read_spin_request();
  [[nodiscard]] double nanoseconds_in(std::string_view text) const;

  // Lines that start with a time, in events.cpp.
  [[nodiscard]] Time time_in(std::string_view text) const;
  std::optional<EventKind> event_kind_of(std::string_view verb);
  void read_timed();
  Event lock_event(Time time, ThreadId thread, EventKind kind);
  Event other_event(Time time, ThreadId thread, EventKind kind);
  Event switch_event(Time time, ThreadId old_thread);
  [[nodiscard]] CpuId cpu_in(std::string_view text) const;
  [[nodiscard]] SwitchReason reason_in(std::string_view text) const;
  void read_ring_step(Time time, ThreadId thread, RingVerb verb);
  [[nodiscard]] std::optional<SiteId> site_in(std::size_t index, std::string_view form);

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(line_, cause); }

  void require_fields(std::size_t least, std::size_t most, std::string_view form) const {
    if (fields_.size() < least) refuse_missing(form);
    if (fields_.size() > most) refuse_field(most, form);
  }

  [[noreturn]] void refuse_missing(std::string_view form) const {
    refuse(fmt::format("a field is missing; the form is: {}", form));
  }

  [[noreturn]] void refuse_field(std::size_t index, std::string_view form) const {
    refuse(fmt::format("unexpected {}; the form is: {} (quote a name that has spaces)",
                       support::excerpt(fields_[index].text), form));
  }

  /// The value of a field that must be `key=value`.
  [[nodiscard]] std::string_view value_of(std::size_t index, std::string_view key, std::string_view form) const {
    const std::optional<Option> option = fields_[index].option();
    if (!option || !is_keyword(option->key, key)) refuse_field(index, form);
    return option->value;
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
                         support::excerpt(log_.locks[lock])));
    }
    uses_[raw(lock)] = use;
  }

  Log& log_;
  FixtureScript& script_;
  Fields fields_;
  LineNumber line_ = 0;
  std::vector<LockUse> uses_;
  enum class Spelling : std::uint32_t {};
  NameTable<Spelling> verb_spellings_;
  std::vector<std::optional<EventKind>> spelled_kinds_;
};

}  // namespace ringside::log
