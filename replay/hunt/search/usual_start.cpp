#include "hunt/search/usual_start.hpp"

#include <map>

namespace ringside::hunt {
namespace {

using LandmarksByThread = std::map<ThreadNumber, std::vector<Landmark>>;
using StepsByThread = std::map<ThreadNumber, std::uint32_t>;

/// Aligning by the wrong thread only wastes runs.
constexpr std::size_t kMostThreadsToLineUp = 2;

LandmarksByThread landmarks_before(const RunResult& run, std::size_t end_turn) {
  LandmarksByThread landmarks;
  for (const Landmark& landmark : run.landmarks) {
    // A plain store at a breakpoint is seldom retried, so it is a landmark too.
    if ((!landmark.breakpoint || landmark.operation == Operation::write) &&
        landmark.turn < std::min(end_turn, run.taken.turns.size()))
      landmarks[landmark.thread].push_back(landmark);
  }
  return landmarks;
}

StepsByThread steps_taken_by(const RunResult& run, const Landmark& landmark) {
  StepsByThread steps;
  for (const Turn& turn : std::span(run.taken.turns).first(landmark.turn)) steps[turn.thread] = turn.until;
  steps[landmark.thread] = landmark.step;
  return steps;
}

}  // namespace

std::vector<LandmarkPair> places_to_cut(const RunResult& failing, const RunResult& usual, std::size_t first_turn,
                                        std::size_t end_turn) {
  const LandmarksByThread of_failing = landmarks_before(failing, end_turn);
  LandmarksByThread of_usual = landmarks_before(usual, SIZE_MAX);
  // The thread that runs the tests is the one whose landmarks are spread over most of the run.
  std::multimap<std::uint32_t, ThreadNumber, std::greater<>> by_spread;
  for (const auto& [thread, landmarks] : of_failing)
    by_spread.emplace(landmarks.back().turn - landmarks[0].turn, thread);

  std::vector<LandmarkPair> places;
  std::size_t threads = 0;
  for (const auto& [spread, thread] : by_spread) {
    if (threads++ == kMostThreadsToLineUp) break;
    const std::vector<Landmark>& own = of_failing.at(thread);
    const std::vector<Landmark>& others = of_usual[thread];
    const std::size_t common = std::min(own.size(), others.size());
    for (std::size_t back = 1; back <= common && own[common - back].turn >= first_turn; back += 1 + back / 4) {
      if (own[common - back].operation == others[common - back].operation)
        places.push_back({own[common - back], others[common - back]});
    }
  }
  return places;
}

Schedule with_usual_start(const RunResult& failing, const RunResult& usual, const LandmarkPair& cut,
                          std::size_t end_turn) {
  StepsByThread old_steps = steps_taken_by(failing, cut.failing);
  StepsByThread new_steps = steps_taken_by(usual, cut.usual);
  const auto renumber = [&](ThreadNumber thread, std::uint32_t& step) {
    step += new_steps[thread] - old_steps[thread];
  };

  Schedule schedule = failing.taken;
  schedule.usual_turns = cut.usual.turn;
  schedule.turns.resize(std::min(end_turn, schedule.turns.size()));
  schedule.turns.erase(schedule.turns.begin(), schedule.turns.begin() + cut.failing.turn);
  schedule.turns.front().delays_others = false;
  for (Turn& turn : schedule.turns) renumber(turn.thread, turn.until);
  std::erase_if(schedule.choices, [&](const Choice& choice) { return choice.step < old_steps[choice.thread]; });
  for (Choice& choice : schedule.choices) renumber(choice.thread, choice.step);
  return schedule;
}

}  // namespace ringside::hunt
