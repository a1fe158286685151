#include "hunt/story/teller.hpp"

#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "hunt/story/phrases.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

using EventKind = StoryEvent::Kind;

constexpr std::size_t kTurnsTraced = 300;
constexpr std::size_t kMostCausesTold = 6;
constexpr std::size_t kMostSignalsTold = 4;
constexpr std::size_t kMostPlacesOfATurn = 12;
constexpr std::size_t kMostFramesTold = 8;

class Teller {
 public:
  explicit Teller(const RunResult& traced) : run_(traced), turns_(traced.taken.turns), names_(traced) {
    for (const Note& note : traced.notes) notes_[note.turn].push_back(&note);
    // doctest buffers its report, and prints it far from the check.
    // So the note counts only if the output names its file.
    check_ = traced.first_note(Note::Kind::failed_check);
    const std::string place = check_ != nullptr ? names_.place_of(*check_).name : "";
    if (place.empty() || traced.output.find(place.substr(0, place.rfind(':'))) == std::string::npos) check_ = nullptr;
  }

  Story tell() && {
    story_.headline = headline_of(run_.outcome);
    std::optional<std::size_t> previous;
    for (const std::size_t turn : turns_to_tell()) {
      if (previous && turn > *previous + 1)
        add({EventKind::gap, {}, fmt::format("({})", support::counted(turn - *previous - 1, "more turn"))});
      tell_turn(turn);
      previous = turn;
    }
    tell_the_end();
    return std::move(story_);
  }

  /// The event's action is empty if the turn was not traced.
  StoryEvent ending_of(std::size_t turn) {
    const Ending ending = turns_[turn].ending;
    StoryEvent event{ending == Ending::preempted ? EventKind::preemption : EventKind::turn, turns_[turn].thread};
    if (ending == Ending::ends) event.action = "ends";
    const Note* const note = last_note(turn, Note::Kind::turn_end);
    if (note == nullptr || ending == Ending::ends) return event;
    event.place = names_.place_of(*note);
    event.action = ending == Ending::yields                ? "yields"
                   : ending == Ending::blocks              ? doing(*note)
                   : note->operation == Operation::proceed ? "is stopped after its call"
                                                           : "is stopped before it can " + operation_of(*note, names_);
    return event;
  }

 private:
  void add(StoryEvent event) {
    const auto is_a_repeat_of = [&](const StoryEvent& other) {
      return other.thread == event.thread && other.action == event.action && other.place.name == event.place.name;
    };
    if (event.kind == EventKind::signal && !story_.events.empty() && is_a_repeat_of(story_.events.back())) return;
    if (event.thread) story_.labels[*event.thread] = names_.thread(*event.thread);
    event.stack.resize(std::min(event.stack.size(), kMostFramesTold));
    story_.events.push_back(std::move(event));
  }

  [[nodiscard]] std::span<const Note* const> notes_of(std::size_t turn) const {
    const auto found = notes_.find(turn);
    return found == notes_.end() ? std::span<const Note* const>() : found->second;
  }

  [[nodiscard]] const Note* last_note(std::size_t turn, Note::Kind kind) const {
    const std::span<const Note* const> notes = notes_of(turn);
    const auto found = std::ranges::find(notes.rbegin(), notes.rend(), kind, &Note::kind);
    return found == notes.rend() ? nullptr : *found;
  }

  /// The last few turns with a preemption, a delay, a stale load, a fault or a signal. After a preemption, also the
  /// turns that ran next, and the turn in which the preempted thread resumed.
  [[nodiscard]] std::set<std::size_t> turns_to_tell() const {
    std::set<std::size_t> told;
    std::size_t causes = 0;
    std::size_t signals = 0;
    for (auto traced = notes_.rbegin(); traced != notes_.rend() && causes < kMostCausesTold; ++traced) {
      const std::size_t turn = traced->first;
      if (turn >= turns_.size()) continue;
      const auto has = [&](Note::Kind kind) { return last_note(turn, kind) != nullptr; };
      if ((has(Note::Kind::signal_sent) || has(Note::Kind::handler)) && signals++ < kMostSignalsTold) told.insert(turn);
      const bool is_preempted = turns_[turn].ending == Ending::preempted;
      if (!is_preempted && !turns_[turn].delays_others && !has(Note::Kind::stale_load) && !has(Note::Kind::fault))
        continue;
      ++causes;
      told.insert(turn);
      if (!is_preempted) continue;
      const auto next = std::ranges::find(turns_.subspan(turn + 1), turns_[turn].thread, &Turn::thread);
      const std::size_t resumed = static_cast<std::size_t>(next - turns_.begin());
      told.insert({turn + 1, std::min(turn + 2, resumed), resumed - 1, resumed});
    }
    // With no such event, a crash or an exit is explained by the last turns.
    // The other verdicts show their threads anyway.
    if (causes == 0 && turns_.size() > 1 &&
        (run_.outcome.verdict == Verdict::signal || run_.outcome.verdict == Verdict::exit)) {
      const std::size_t end = check_ != nullptr ? check_->turn + 1 : turns_.size();
      for (std::size_t back = 1; back <= std::min<std::size_t>(end, 3); ++back) told.insert(end - back);
    }
    told.erase(told.lower_bound(turns_.size()), told.end());
    return told;
  }

  std::string doing(const Note& note) {
    if (!note.is_blocked) return "is about to " + operation_of(note, names_);
    if (note.operation == Operation::join && note.awaited) return "waits to join " + names_.thread(*note.awaited);
    return wait_of(note, names_) + (note.awaited ? ", held by " + names_.thread(*note.awaited) + "," : "");
  }

  /// For a note of something that happens in the middle of a turn.
  std::optional<StoryEvent> incident_in(const Note& note) {
    const auto event = [&](EventKind kind, std::string action, std::string remark = {}) {
      return StoryEvent{kind, note.thread, std::move(action), names_.place_of(note), std::move(remark)};
    };
    const int signal = static_cast<int>(note.values[0]);
    switch (note.kind) {
      case Note::Kind::stale_load:
        if (note.operation == Operation::store)
          return event(
              EventKind::stale_load, "stores to the atomic" + names_.variable(note.object),
              fmt::format(
                  "; the memory model allows another thread's store of {} to overwrite it, though that was made first",
                  note.values[1]));
        return event(
            EventKind::stale_load,
            fmt::format("loads the stale value {} from the atomic{}", note.values[0], names_.variable(note.object)),
            fmt::format("; the memory model allows it to miss the later store of {}", note.values[1]));
      case Note::Kind::fault: return event(EventKind::fault, fault_of(note));
      case Note::Kind::signal_sent: return event(EventKind::signal, "sends " + signal_name(signal));
      case Note::Kind::handler:
        return event(EventKind::signal, "is interrupted by " + signal_name(signal),
                     ", and runs its handler " + names_.function_at(note.object));
      default: return std::nullopt;
    }
  }

  void tell_turn(std::size_t turn) {
    if (turns_[turn].delays_others)
      add({EventKind::delay, turns_[turn].thread,
           "wakes from its sleep or timeout, while others are kept from running"});
    std::vector<SourcePlace> path;
    const auto add_after_path = [&](StoryEvent event) {
      std::erase_if(path, [&](const SourcePlace& place) { return place.name == event.place.name; });
      event.path = std::exchange(path, {});
      if (event.action.empty() && event.path.empty() && turns_[turn].ending != Ending::last) event.action = "goes on";
      if (!event.action.empty() || !event.path.empty()) add(std::move(event));
    };
    std::size_t incidents = 0;
    for (const Note* const note : notes_of(turn)) {
      if (note == check_) break;
      if (std::optional<StoryEvent> incident = incidents < kMostCausesTold ? incident_in(*note) : std::nullopt)
        ++incidents, add_after_path(std::move(*incident));
      // The steps at the end of a thread or a process have no line of the program's.
      const bool has_a_line = note->operation != Operation::finish && note->operation != Operation::exit &&
                              !names_.raw_place(*note, 1).empty();
      if (note->kind != Note::Kind::step || !has_a_line || path.size() == kMostPlacesOfATurn) continue;
      SourcePlace place = names_.place_of(*note);
      if (!place.name.empty() && std::ranges::count(path, place.name, &SourcePlace::name) == 0)
        path.push_back(std::move(place));
    }
    add_after_path(ending_of(turn));
  }

  /// Empty if the call stack would only repeat the event's own line.
  std::vector<std::string> callers_of(const Note& note) {
    std::vector<std::string> stack = names_.stack_of(note);
    if (stack.size() == 1) stack.clear();
    return stack;
  }

  void tell_race(const Note& later) {
    const Race& race = run_.outcome.race;
    const auto earlier = std::ranges::find_if(run_.notes, [&](const Note& note) {
      return note.kind == Note::Kind::earlier_access && note.thread == race.earlier_thread &&
             note.object == race.earlier_code;
    });
    const bool has_stack = earlier != run_.notes.end();
    const std::string object = names_.variable(later.object);
    const auto verb = [](Operation operation) { return std::string(traits_of(operation).name) + 's'; };
    add({.kind = EventKind::race,
         .thread = race.earlier_thread,
         .action = verb(race.earlier_operation) + (object.empty() ? " some memory" : object),
         .place = has_stack ? names_.place_of(*earlier) : names_.place_of(race.earlier_code),
         .stack = has_stack ? callers_of(*earlier) : std::vector<std::string>()});
    add({.kind = EventKind::race,
         .thread = later.thread,
         .action = verb(later.operation) + " it",
         .place = names_.place_of(later),
         .remark = race.earlier_operation == Operation::free ? ", after the free" : ", and nothing orders the two",
         .stack = callers_of(later)});
  }

  void tell_stuck_threads() {
    std::vector<std::pair<StoryEvent, std::size_t>> groups;
    for (const Note& note : run_.notes) {
      if (note.kind != Note::Kind::stuck) continue;
      StoryEvent own{.kind = EventKind::stuck,
                     .thread = note.thread,
                     .action = note.is_blocked ? doing(note) : "keeps running",
                     .place = names_.place_of(note),
                     .stack = names_.stack_of(note)};
      const auto same = std::ranges::find_if(groups, [&](const auto& group) {
        return group.first.action == own.action && group.first.place.name == own.place.name &&
               group.first.stack == own.stack;
      });
      same != groups.end() ? void(++same->second) : void(groups.emplace_back(std::move(own), 0));
    }
    for (auto& [event, others] : groups) {
      if (others != 0)
        event.remark = fmt::format(", as {} {}", others == 1 ? "does" : "do", support::counted(others, "other thread"));
      add(std::move(event));
    }
  }

  void tell_failure(const Note& note, std::string action) {
    add({.kind = EventKind::failure,
         .thread = note.thread,
         .action = std::move(action),
         .place = names_.place_of(note),
         .stack = callers_of(note)});
  }

  void tell_the_end() {
    const Outcome& outcome = run_.outcome;
    const Note* const culprit = run_.last_note(Note::Kind::culprit);
    const int signal = culprit != nullptr ? static_cast<int>(culprit->values[0]) : 0;
    if (check_ != nullptr) tell_failure(*check_, "fails a check");
    if (outcome.verdict == Verdict::deadlock || outcome.verdict == Verdict::hang) {
      tell_stuck_threads();
    } else if (culprit != nullptr && outcome.verdict == Verdict::data_race) {
      tell_race(*culprit);
    } else if (culprit != nullptr && (signal != 0 || check_ == nullptr)) {
      tell_failure(*culprit, signal != 0 ? "gets " + signal_name(signal) : "exits with an error");
    }
    if (outcome.delay == SimulatedTime{}) return;
    add({EventKind::remark,
         {},
         fmt::format(
             "This needs a thread to be delayed by {:.3g} ms, past a sleep, a timeout or a timer. --max-delay 0 "
             "leaves such runs out.",
             std::chrono::duration<double, std::milli>(outcome.delay).count())});
  }

  const RunResult& run_;
  std::span<const Turn> turns_;
  Naming names_;
  std::map<std::size_t, std::vector<const Note*>> notes_;  ///< By turn.
  const Note* check_ = nullptr;                            ///< The first failed check.
  Story story_;
};

}  // namespace

Tracing tracing_for(const Schedule& schedule, std::uintptr_t race_address) {
  const std::size_t turns = schedule.usual_turns + schedule.turns.size();
  return {Tracing::Purpose::story, static_cast<std::uint32_t>(turns - std::min(turns, kTurnsTraced)), race_address};
}

Story story_of(const RunResult& traced) { return Teller(traced).tell(); }

std::vector<std::string> endings_of_turns(const RunResult& traced, std::size_t first_turn) {
  Teller teller(traced);
  std::vector<std::string> endings;
  for (const Note& note : traced.notes) {
    if (note.turn < first_turn || note.turn >= traced.taken.turns.size()) continue;
    endings.resize(std::max(endings.size(), note.turn - first_turn + 1));
    const StoryEvent ending = teller.ending_of(note.turn);
    endings[note.turn - first_turn] = ending.action + at(ending.place);
  }
  return endings;
}

}  // namespace ringside::hunt
