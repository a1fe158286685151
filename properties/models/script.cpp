#include "models/script.hpp"

#include <array>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ringside::models {

std::ostream& operator<<(std::ostream& output, const Step& step) {
  // clang-format off
  constexpr std::array<const char*, 20> kVerbs{
      "wait", "wait_shared", "obtain", "obtain_shared", "release", "release_shared", "cancel", "mark",
      "switch", "lost", "begin", "end", "attach", "detach",
      "reserve", "claim", "publish", "abandon", "visit", "reset"};
  // clang-format on
  output << step.time << ' ' << step.thread << ' ' << kVerbs.at(static_cast<std::size_t>(step.verb));
  if (is_lock_verb(step.verb)) output << " l" << step.subject;
  if (step.site) output << " at=a.cpp:" << *step.site;
  if (step.verb == Verb::switch_to) output << ' ' << step.subject << " cpu=" << step.cpu << " reason=" << step.reason;
  if (step.verb == Verb::lost) output << " cpu=" << step.cpu;
  if (step.verb == Verb::begin || step.verb == Verb::publish) output << " s" << step.subject;
  if (step.verb == Verb::attach || step.verb == Verb::detach) output << " f" << step.subject;
  return output;
}

std::ostream& operator<<(std::ostream& output, const Script& script) {
  for (const int lock : script.late_release_locks) output << "lock l" << lock << " shared late-release\n";
  if (script.ring) output << "ring " << script.ring->capacity << " start=" << script.ring->start << '\n';
  for (const Step& step : script.steps) output << step << '\n';
  for (const TickCase& ticks : script.ticks)
    output << fmt::format("ticks {} {} {}\n", ticks.start, ticks.end, ticks.frequency);
  for (const double pause : script.pauses) output << fmt::format("pause {}\n", pause);
  return output;
}

std::string text_of(const Script& script) {
  std::ostringstream text;
  text << "ringside 1\n" << script;
  return text.str();
}

std::string listed(const std::vector<std::string>& items) {
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ","));
}

}  // namespace ringside::models
