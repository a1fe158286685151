#include "hunt/story.hpp"

#include <cstring>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hunt/naming.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

constexpr std::size_t kTurnsTraced = 300;
constexpr std::size_t kMostTwistsTold = 6;
constexpr std::size_t kMostPlacesOfATurn = 4;
constexpr std::size_t kMostFramesTold = 8;

std::string signal_name(int signal) {
  const char* const name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string name_of_call(int number) {
  static const std::map<int, std::string_view> names{
#include "system_call_names.inc"
  };
  return names.contains(number) ? std::string(names.at(number)) : fmt::format("number {}", number);
}

/// A step on a file stands for many calls.
std::string phrase_of(const Note& note) {
  const bool is_on_a_file = note.operation == Operation::look_up || note.operation == Operation::change_file;
  return std::string(traits_of(note.operation).phrase) +
         (is_on_a_file && note.system_call ? fmt::format(" ({})", name_of_call(*note.system_call)) : "");
}

std::string at(const Naming::Line& line) { return line.place.empty() ? "" : " at " + line.place; }

std::string_view blocked_phrase(Operation operation) {
  switch (operation) {
    case Operation::wait: return "waits on a condition variable";
    case Operation::futex_wait: return "waits on a futex";
    case Operation::sleep: return "sleeps";
    case Operation::once: return "waits for an initialiser";
    case Operation::poll: return "waits for a descriptor";
    case Operation::wait_child: return "waits for a child process";
    case Operation::wait_signal: return "waits for a signal";
    default: return {};
  }
}

/// These steps have no line of the program's.
bool is_an_end(Operation operation) { return operation == Operation::finish || operation == Operation::exit; }

class Teller {
 public:
  explicit Teller(const RunResult& traced) : run_(traced), turns_(traced.taken.turns), names_(traced) {
    for (const Note& note : traced.notes) notes_[note.turn].push_back(&note);
  }

  Story tell() && {
    const std::set<std::size_t> told = turns_to_tell();
    std::optional<std::size_t> previous;
    for (const std::size_t turn : told) {
      if (previous && turn > *previous + 1)
        say(fmt::format("({})", support::counted(turn - *previous - 1, "more turn")));
      tell_turn(turn);
      previous = turn;
    }
    tell_the_end();
    story_.turn_comments.resize(turns_.size());
    for (const auto& [turn, notes] : notes_) {
      if (turn < turns_.size()) story_.turn_comments[turn] = ending_of(turn);
    }
    return std::move(story_);
  }

 private:
  void say(const std::string& sentence, const std::string& source = {}) {
    story_.text += "  " + sentence + '\n';
    if (!source.empty()) story_.text += "      " + source + '\n';
  }

  const Note* last_note(std::size_t turn, Note::Kind kind) {
    const std::vector<const Note*>& notes = notes_[static_cast<std::uint32_t>(turn)];
    const auto found = std::ranges::find(notes.rbegin(), notes.rend(), kind, &Note::kind);
    return found == notes.rend() ? nullptr : *found;
  }

  /// Each twist, which is a preemption, a delay or a stale read; who ran just after it; and when its thread went on.
  std::set<std::size_t> turns_to_tell() {
    std::set<std::size_t> told;
    std::size_t twists = 0;
    for (std::size_t turn = turns_.size(); turn-- != 0 && twists < kMostTwistsTold;) {
      const bool is_preempted = turns_[turn].ending == Ending::preempted;
      if (!notes_.contains(static_cast<std::uint32_t>(turn))) continue;
      if (!is_preempted && !turns_[turn].delays_others && last_note(turn, Note::Kind::stale_load) == nullptr) continue;
      ++twists;
      told.insert(turn);
      if (!is_preempted) continue;
      const auto next = std::ranges::find(turns_.subspan(turn + 1), turns_[turn].thread, &Turn::thread);
      const std::size_t resumed = static_cast<std::size_t>(next - turns_.begin());
      told.insert({turn + 1, std::min(turn + 2, resumed), resumed - 1, resumed});
    }
    // With no twist, the last turns are the story, unless the end tells of every thread that matters.
    if (told.empty() && (run_.outcome.verdict == Verdict::signal || run_.outcome.verdict == Verdict::exit)) {
      for (std::size_t back = 1; back <= std::min<std::size_t>(turns_.size(), 3); ++back)
        told.insert(turns_.size() - back);
    }
    told.erase(told.lower_bound(turns_.size()), told.end());
    return told;
  }

  std::string doing(const Note& note) {
    const std::string phrase = phrase_of(note);
    const std::string object = names_.variable(note.object);
    if (!note.is_blocked) return fmt::format("is about to {}{}", phrase, object);
    if (note.operation == Operation::join && note.awaited) return "waits to join " + names_.thread(*note.awaited);
    const std::string_view special = blocked_phrase(note.operation);
    return (special.empty() ? fmt::format("waits to {}", phrase) : std::string(special)) + object +
           (note.awaited ? ", held by " + names_.thread(*note.awaited) + "," : "");
  }

  std::string ending_of(std::size_t turn) {
    const Note* const note = last_note(turn, Note::Kind::turn_end);
    if (turns_[turn].ending == Ending::ends) return "ends";
    if (note == nullptr) return "";
    const std::string place = at(names_.line_of(*note));
    if (turns_[turn].ending == Ending::yields) return "yields" + place;
    if (turns_[turn].ending == Ending::blocks) return doing(*note) + place;
    if (note->operation == Operation::proceed) return "is stopped after its call" + place;
    return fmt::format("is stopped before it can {}{}{}", phrase_of(*note), names_.variable(note->object), place);
  }

  /// The lines that it came by, apart from the one that it stopped at.
  std::string path_of(std::size_t turn) {
    std::vector<std::string> places;
    const Note* const end = last_note(turn, Note::Kind::turn_end);
    const std::string last_place = end != nullptr ? names_.line_of(*end).place : "";
    for (const Note* const note : notes_[static_cast<std::uint32_t>(turn)]) {
      if (note->kind != Note::Kind::step || is_an_end(note->operation) || names_.raw_place(*note, 1).empty()) continue;
      std::string place = names_.line_of(*note).place;
      if (!place.empty() && place != last_place && std::ranges::count(places, place) == 0)
        places.push_back(std::move(place));
    }
    if (places.size() > kMostPlacesOfATurn) {
      places.resize(kMostPlacesOfATurn + 1);
      places.back() = "...";
    }
    return places.empty() ? "" : fmt::format("runs {}", fmt::join(places, ", "));
  }

  void tell_turn(std::size_t turn) {
    const std::string thread = names_.thread(turns_[turn].thread);
    if (turns_[turn].delays_others)
      say(thread + " wakes from its sleep or timeout, while others are kept from running");
    for (const Note* const note : notes_[static_cast<std::uint32_t>(turn)]) {
      if (note->kind != Note::Kind::stale_load) continue;
      const Naming::Line line = names_.line_of(*note);
      say(fmt::format("{} loads the stale value {} from the atomic{}{}; the memory model allows it to miss the later "
                      "store of {}",
                      thread, note->values[0], names_.variable(note->object), at(line), note->values[1]),
          line.text);
    }
    const std::string path = path_of(turn);
    const std::string ending = ending_of(turn);
    const Note* const end = last_note(turn, Note::Kind::turn_end);
    const std::string what = path.empty() || ending.empty() ? path + ending : path + ", and " + ending;
    if (what.empty() && turns_[turn].ending == Ending::last) return;
    say(thread + ' ' + (what.empty() ? "goes on" : what),
        turns_[turn].ending == Ending::preempted && end != nullptr ? names_.line_of(*end).text : "");
  }

  void tell_race(const Note& later) {
    const Race& race = run_.outcome.race;
    const auto earlier = std::ranges::find_if(run_.notes, [&](const Note& note) {
      return note.kind == Note::Kind::earlier_access && note.thread == race.earlier_thread &&
             note.object == race.earlier_code;
    });
    const Naming::Line first =
        earlier != run_.notes.end() ? names_.line_of(*earlier) : names_.line_of({&race.earlier_code, 1});
    const Naming::Line second = names_.line_of(later);
    const std::string object = names_.variable(later.object);
    const auto verb = [](Operation operation) { return std::string(traits_of(operation).name) + 's'; };
    say(fmt::format("{} {}{}{}", names_.thread(race.earlier_thread), verb(race.earlier_operation),
                    object.empty() ? " some memory" : object, at(first)),
        first.text);
    if (earlier != run_.notes.end()) tell_callers(*earlier);
    say(fmt::format("{} {} it{}, and nothing orders the two", names_.thread(later.thread), verb(later.operation),
                    at(second)),
        second.text);
    tell_callers(later);
  }

  void tell_stack(const std::vector<std::string>& stack) {
    for (const std::string& frame : std::span(stack).first(std::min(stack.size(), kMostFramesTold)))
      say("    in " + frame);
  }

  /// For a place whose line has just been told.
  void tell_callers(const Note& note) {
    if (const std::vector<std::string> stack = names_.stack_of(note); stack.size() > 1) tell_stack(stack);
  }

  void tell_stuck_threads() {
    struct Group {
      std::string doing;
      std::vector<std::string> stack;
      std::vector<ThreadNumber> threads;
    };
    std::vector<Group> groups;
    for (const Note& note : run_.notes) {
      if (note.kind != Note::Kind::stuck) continue;
      Group own{(note.is_blocked ? doing(note) : "keeps running") + at(names_.line_of(note)), names_.stack_of(note)};
      const auto same = std::ranges::find_if(
          groups, [&](const Group& group) { return group.doing == own.doing && group.stack == own.stack; });
      (same != groups.end() ? *same : groups.emplace_back(std::move(own))).threads.push_back(note.thread);
    }
    if (!story_.text.empty()) say("In the end:");
    for (const Group& group : groups) {
      const std::size_t others = group.threads.size() - 1;
      say(fmt::format("{} {}{}", names_.thread(group.threads.front()), group.doing,
                      others == 0 ? ""
                                  : fmt::format(", as {} {}", others == 1 ? "does" : "do",
                                                support::counted(others, "other thread"))));
      tell_stack(group.stack);
    }
  }

  void tell_the_end() {
    const Outcome& outcome = run_.outcome;
    const auto culprit = std::ranges::find(run_.notes.rbegin(), run_.notes.rend(), Note::Kind::culprit, &Note::kind);
    if (outcome.verdict == Verdict::deadlock || outcome.verdict == Verdict::hang) {
      tell_stuck_threads();
    } else if (culprit != run_.notes.rend() && outcome.verdict == Verdict::data_race) {
      tell_race(*culprit);
    } else if (culprit != run_.notes.rend()) {
      const int signal = static_cast<int>(culprit->values[0]);
      const Naming::Line line = names_.line_of(*culprit);
      say(fmt::format("{} {}{}", names_.thread(culprit->thread),
                      signal != 0 ? "gets " + signal_name(signal) : "exits with an error", at(line)),
          line.text);
      if (signal != 0) tell_callers(*culprit);
    }
    if (outcome.delay > SimulatedTime{}) {
      say(fmt::format(
          "This needs a thread to be delayed by {:.3g} ms, past a sleep, a timeout or a timer. --max-delay 0 leaves "
          "such runs out.",
          std::chrono::duration<double, std::milli>(outcome.delay).count()));
    }
  }

  const RunResult& run_;
  std::span<const Turn> turns_;
  Naming names_;
  std::map<std::uint32_t, std::vector<const Note*>> notes_;  ///< By turn.
  Story story_;
};

}  // namespace

Tracing tracing_for(const Schedule& schedule, std::uintptr_t race_address) {
  const std::size_t turns = schedule.turns.size();
  return {true, static_cast<std::uint32_t>(turns - std::min(turns, kTurnsTraced)), race_address};
}

std::string headline_of(const Outcome& outcome) {
  switch (outcome.verdict) {
    case Verdict::signal: return "was killed by " + signal_name(outcome.status);
    case Verdict::exit: return fmt::format("exited with status {}", outcome.status);
    case Verdict::deadlock: return "deadlocked";
    case Verdict::hang: return "hung: it kept running, and did not end";
    case Verdict::data_race: return "has a data race";
    default: return outcome.status == kSkippedStatus ? "was skipped: it exited with status 77" : "passed";
  }
}

Story story_of(const RunResult& traced) { return Teller(traced).tell(); }

std::string what_it_waits_for(const Note& stuck, Naming& names) {
  const std::string_view special = blocked_phrase(stuck.operation);
  return (special.empty() ? "waits to " + phrase_of(stuck) : std::string(special)) + names.variable(stuck.object) +
         at(names.line_of(stuck));
}

std::string where_it_parts(const RunResult& traced) {
  const auto misfit = std::ranges::find(traced.notes, Note::Kind::misfit, &Note::kind);
  if (misfit == traced.notes.end()) return "";
  Naming names(traced);
  const std::string place = at(names.line_of(*misfit));
  return fmt::format(", where {} {}", names.thread(misfit->thread), place.empty() ? "ends" : "is" + place);
}

std::string why_uncontrolled(const RunResult& result) {
  const std::string_view reason = result.outcome.reason.data();
  const auto culprit = std::ranges::find(result.notes.rbegin(), result.notes.rend(), Note::Kind::culprit, &Note::kind);
  Naming names(result);
  if (culprit == result.notes.rend())
    return fmt::format(
        "{} {}", names.thread(result.taken.turns.empty() ? ThreadNumber{} : result.taken.turns.back().thread), reason);
  const Naming::Line line = names.line_of(*culprit);
  const bool is_about_a_call = reason == kUnsupportedCallReason || reason == kBlockedCallReason;
  return fmt::format("{}{} {}{}", names.thread(culprit->thread),
                     line.place.empty() ? "" : fmt::format(", at {},", line.place), reason,
                     is_about_a_call && culprit->system_call ? ": " + name_of_call(*culprit->system_call) : "");
}

}  // namespace ringside::hunt
