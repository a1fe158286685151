#include "hunt/search/idle_breakpoints.hpp"

#include <map>
#include <set>

namespace ringside::hunt {

Schedule without_idle_breakpoints(Schedule schedule, const RunResult& traced) {
  std::set<std::pair<ThreadNumber, std::uint32_t>> stops;
  for (const Turn& turn : traced.taken.turns) {
    if (turn.ending != Ending::blocks && turn.ending != Ending::ends) stops.emplace(turn.thread, turn.until);
  }
  for (const Choice& choice : schedule.choices) stops.emplace(choice.thread, choice.step);
  std::set<std::uint16_t> needed;
  for (const Landmark& step : traced.landmarks) {
    if (step.breakpoint && stops.contains({step.thread, step.step})) needed.insert(*step.breakpoint);
  }

  std::map<ThreadNumber, std::vector<std::uint32_t>> dropped_steps;
  for (const Landmark& step : traced.landmarks) {
    if (step.breakpoint && !needed.contains(*step.breakpoint)) dropped_steps[step.thread].push_back(step.step);
  }
  const auto renumber = [&](ThreadNumber thread, std::uint32_t& step) {
    const std::vector<std::uint32_t>& dropped = dropped_steps[thread];
    step -= static_cast<std::uint32_t>(std::ranges::upper_bound(dropped, step) - dropped.begin());
  };
  for (Turn& turn : schedule.turns) renumber(turn.thread, turn.until);
  for (Choice& choice : schedule.choices) renumber(choice.thread, choice.step);
  std::vector<Breakpoint> kept;
  for (std::size_t index = 0; index < schedule.breakpoints.size(); ++index) {
    if (needed.contains(static_cast<std::uint16_t>(index))) kept.push_back(schedule.breakpoints[index]);
  }
  schedule.breakpoints = std::move(kept);
  return schedule;
}

}  // namespace ringside::hunt
