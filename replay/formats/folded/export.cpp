#include "formats/folded/export.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "support/wording.hpp"

namespace ringside::formats {
namespace {

std::string folded_frame(std::string_view name) {
  std::string frame = support::printable(name);
  std::ranges::replace(frame, ';', ',');
  return frame;
}

/// Outermost first.
std::string folded_stack(const log::Log& log, std::optional<SiteId> site) {
  if (!site) return "?";
  const std::vector<std::string_view> frames = log.frames_of(*site);
  std::string stack;
  for (const std::string_view frame : std::views::reverse(frames))
    stack += (stack.empty() ? "" : ";") + folded_frame(frame);
  return stack;
}

}  // namespace

void write_folded_stacks(const analysis::Analysis& analysis, std::ostream& output) {
  const log::Log& log = analysis.log;
  std::map<std::string, Duration> lines;
  for (const analysis::LockFamily& family : analysis.families) {
    const std::string lock = ";[lock " + folded_frame(family.name) + " held by];";
    Duration unblamed = family.cost.lost;
    for (const analysis::Blame& blame : family.cost.blame) {
      lines[folded_stack(log, blame.waiter) + lock + folded_stack(log, blame.holder)] += blame.time;
      unblamed = unblamed - blame.time;
    }
    if (unblamed != Duration{}) lines['?' + lock + '?'] += unblamed;
  }
  for (const analysis::ConditionFamily& family : analysis.condition_families) {
    if (!family.is_futex) continue;
    for (const auto& [site, time] : family.sleep_sites)
      lines[folded_stack(log, site) + ";[futex " + folded_frame(family.name) + ']'] += time;
  }
  for (const auto& [stack, time] : lines) output << stack << ' ' << raw(time) << '\n';
}

}  // namespace ringside::formats
