// The controller's own copies of what goes into a run, and of what comes out.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "hunt/protocol/region.hpp"

namespace ringside::hunt {

struct Schedule {
  [[nodiscard]] std::uint64_t preemptions() const {
    return static_cast<std::uint64_t>(std::ranges::count(turns, Ending::preempted, &Turn::ending));
  }

  Conditions conditions;
  std::uint32_t max_silence_ms = 0;
  std::vector<RacingCode> racing;       ///< Sorted.
  std::vector<Breakpoint> breakpoints;  ///< Sorted.
  std::uint32_t usual_turns = 0;        ///< How many turns are taken in the usual order before `turns`.
  std::vector<Turn> turns;
  std::vector<Choice> choices;  ///< Sorted.
  std::vector<Fault> faults;    ///< Sorted.
};

struct RunResult {
  [[nodiscard]] bool passed() const noexcept { return outcome.verdict == Verdict::passed; }
  [[nodiscard]] bool was_skipped() const noexcept { return passed() && outcome.status == kSkippedStatus; }
  /// Null if there is none.
  [[nodiscard]] const Note* first_note(Note::Kind kind) const noexcept {
    const auto found = std::ranges::find(notes, kind, &Note::kind);
    return found != notes.end() ? &*found : nullptr;
  }
  [[nodiscard]] const Note* last_note(Note::Kind kind) const noexcept {
    const auto found = std::ranges::find(notes.rbegin(), notes.rend(), kind, &Note::kind);
    return found != notes.rend() ? &*found : nullptr;
  }

  Outcome outcome;
  Schedule taken;  ///< The schedule that the run took. It has no turns if the run had a plan and passed.
  std::vector<SiteVisits> sites;
  std::vector<SitePair> pairs;
  std::vector<RacingCode> new_racing;
  std::vector<Note> notes;
  std::vector<Landmark> landmarks;
  std::vector<Breakpoint> new_breakpoints;
  std::vector<Place> visited_code;
  std::vector<std::string> modules;
  std::string output;  ///< Without its middle, if it is long.
};

/// The names that JSON and schedule files use.
inline constexpr std::array<std::string_view, 7> kVerdictNames{"passed", "signal",    "exit",        "deadlock",
                                                               "hang",   "data_race", "uncontrolled"};

}  // namespace ringside::hunt
