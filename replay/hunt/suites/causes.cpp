#include "hunt/suites/causes.hpp"

#include <map>

#include "hunt/story/signature.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

std::vector<std::string> marks_of(const SavedRun& saved) {
  std::vector<std::string> marks;
  // A bare exit status is too common to be a cause.
  if (saved.message != saved.story.headline) marks.push_back("message " + without_numbers(saved.message));
  std::set<std::string> places;
  for (const StoryEvent& event : saved.story.events) {
    if (event.is_cause() && !event.place.name.empty()) places.insert(event.place.name);
  }
  if (!places.empty()) marks.emplace_back("places");
  for (const std::string& place : places) marks.back() += ' ' + place;
  return marks;
}

}  // namespace

void number_causes(std::span<TestResult> results) {
  std::map<std::string, std::size_t> known;
  std::size_t causes = 0;
  for (TestResult& result : results) {
    if (!result.has_failed()) continue;
    const std::vector<std::string> marks = marks_of(result.failure->saved);
    const auto shared = std::ranges::find_if(marks, [&](const std::string& mark) { return known.contains(mark); });
    result.cause = shared != marks.end() ? known[*shared] : ++causes;
    for (const std::string& mark : marks) known.emplace(mark, result.cause);
  }
}

std::string cause_of(const SavedRun& saved) {
  const std::vector<StoryEvent>& events = saved.story.events;
  const auto first = std::ranges::find_if(events, &StoryEvent::is_cause);
  if (first == events.end()) return "";
  StoryEvent brief = *first;
  brief.path.clear();
  brief.remark.clear();
  const std::size_t others = static_cast<std::size_t>(std::ranges::count_if(events, &StoryEvent::is_cause)) - 1;
  return saved.story.sentence_of(brief) + (others == 0 ? "" : ", and " + support::counted(others, "more such event"));
}

}  // namespace ringside::hunt
