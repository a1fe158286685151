#include "hunt/search/earlier_failure.hpp"

#include "hunt/story/naming.hpp"

namespace ringside::hunt {

EarlierFailure::EarlierFailure(SavedRun saved) : saved_(std::move(saved)), unreached_(saved_.functions) {
  for (const StoryEvent& event : saved_.story.events) {
    if (event.kind != StoryEvent::Kind::turn && saved_.functions.contains(event.place.function))
      stops_.push_back(event.place);
  }
}

void EarlierFailure::learn(const RunResult& result, Planner& planner) {
  Naming names(result);
  // A fix may leave no step in a function, so the instructions that a survey saw count as reaching it too.
  for (const Place code : unreached_.empty() ? std::span<const Place>() : result.visited_code) {
    for (const std::string& function : names.functions_on_stack({.depth = 1, .frames = {code}}))
      unreached_.erase(function);
  }
  for (const Note& note : result.notes) {
    if (note.kind != Note::Kind::step || !known_sites_.insert(note.site).second) continue;
    const std::set<std::string> functions = names.functions_on_stack(note);
    std::erase_if(unreached_, [&](const std::string& function) { return functions.contains(function); });
    for (std::size_t stop = 0; stop < stops_.size(); ++stop) {
      if (!functions.contains(stops_[stop].function)) continue;
      // A site on the same line of code is chosen more often than the others in the function.
      const SourcePlace place = names.place_of(note);
      const int weight = place.function != stops_[stop].function ? 1 : place.code != stops_[stop].code ? 4 : 16;
      planner.aim_at(stop, note.site, weight);
    }
  }
}

}  // namespace ringside::hunt
