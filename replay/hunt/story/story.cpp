#include "hunt/story/story.hpp"

#include <set>

#include <fmt/format.h>

#include "support/json_writer.hpp"

namespace ringside::hunt {
namespace {

constexpr std::size_t kMostPlacesInASentence = 4;

void write_place(const SourcePlace& place, support::JsonWriter& json) {
  json.member("place", place.name);
  json.member("code", place.code);
}

}  // namespace

std::string at(const SourcePlace& place) { return place.name.empty() ? "" : " at " + place.name; }

std::string Story::label_of(ThreadNumber thread) const {
  return labels.contains(thread) ? labels.at(thread) : fmt::format("thread {}", raw(thread));
}

std::string Story::sentence_of(const StoryEvent& event) const {
  std::string sentence = event.thread ? label_of(*event.thread) + ' ' : "";
  for (std::size_t count = 0; count < std::min(event.path.size(), kMostPlacesInASentence + 1); ++count)
    sentence += (count == 0 ? "runs " : ", ") + (count < kMostPlacesInASentence ? event.path[count].name : "...");
  if (!event.path.empty() && !event.action.empty()) sentence += ", and ";
  return sentence + event.action + at(event.place) + event.remark;
}

std::string Story::text() const {
  using enum StoryEvent::Kind;
  std::string lines;
  for (const StoryEvent& event : events) {
    if (event.kind == stuck && &event != events.data() && (&event - 1)->kind != stuck) lines += "  In the end:\n";
    lines += "  " + sentence_of(event) + '\n';
    if (event.kind != turn && event.kind != stuck && !event.place.code.empty())
      lines += "      " + event.place.code + '\n';
    for (const std::string& frame : event.stack) lines += "      in " + frame + '\n';
  }
  return lines;
}

void Story::write_members(support::JsonWriter& json) const {
  json.member("headline", headline);
  std::set<ThreadNumber> threads;
  for (const StoryEvent& event : events) {
    if (event.thread) threads.insert(*event.thread);
  }
  json.objects("threads", threads, [&](ThreadNumber thread) {
    json.member("number", thread);
    json.member("label", label_of(thread));
  });
  json.objects("story", events, [&](const StoryEvent& event) {
    json.member("kind", kStoryEventNames[raw(event.kind)]);
    json.member("thread", event.thread);
    json.objects("path", event.path, [&](const SourcePlace& place) { write_place(place, json); });
    json.member("action", event.action);
    write_place(event.place, json);
    json.member("remark", event.remark);
    json.array("stack", event.stack, [&](const std::string& frame) { json.value(frame); });
  });
}

}  // namespace ringside::hunt
