// A failure as data. The terminal, JSON, JUnit and the HTML page all draw from it, and a schedule file stores it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hunt/protocol/schedule.hpp"

namespace ringside::support {
class JsonWriter;
}

namespace ringside::hunt {

struct SourcePlace {
  std::string name;      ///< FILE:LINE, or else a function or a module with an offset. Empty if it is not known.
  std::string code;      ///< Empty when the source is not at hand.
  std::string function;  ///< In the form that symbols::QualifiedNames gives.
};

/// It reads as one sentence: THREAD runs PATH, and ACTION at PLACE REMARK.
struct StoryEvent {
  enum class Kind : std::uint8_t {
    turn,  ///< The thread ran until it blocked, yielded or ended.
    preemption,
    delay,
    stale_load,
    signal,
    fault,  ///< A spurious wake-up, or what --faults injects.
    gap,    ///< Turns that are left out. It has no thread.
    stuck,
    race,
    failure,
    remark,  ///< It has no thread.
  };

  /// Whether the search forced this event, so that most runs do not have it.
  [[nodiscard]] bool is_cause() const noexcept {
    return kind == Kind::preemption || kind == Kind::delay || kind == Kind::stale_load || kind == Kind::fault;
  }

  Kind kind{};
  std::optional<ThreadNumber> thread;
  std::string action;
  SourcePlace place;
  std::string remark;
  std::vector<SourcePlace> path;
  std::vector<std::string> stack;  ///< Innermost first.
};

inline constexpr std::array<std::string_view, 11> kStoryEventNames{
    "turn", "preemption", "delay", "stale_load", "signal", "fault", "gap", "stuck", "race", "failure", "remark"};

struct Story {
  /// Includes the thread's name and process, where those help to tell threads apart.
  [[nodiscard]] std::string label_of(ThreadNumber thread) const;
  [[nodiscard]] std::string sentence_of(const StoryEvent& event) const;
  /// Indented lines, for a terminal.
  [[nodiscard]] std::string text() const;
  void write_members(support::JsonWriter& json) const;

  std::string headline;  ///< Such as "was killed by SIGABRT". It follows "the program".
  std::map<ThreadNumber, std::string> labels;
  std::vector<StoryEvent> events;
};

/// " at PLACE", or nothing.
std::string at(const SourcePlace& place);

}  // namespace ringside::hunt
