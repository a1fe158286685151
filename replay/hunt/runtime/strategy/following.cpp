#include "hunt/runtime/strategy/following.hpp"

namespace ringside::hunt {
namespace {

/// A prime, so that a quantum does not end at the same place in every iteration of a loop.
/// Saved schedules depend on it.
constexpr std::uint64_t kQuantum = 20'011;

bool stops_at_a_step(const Turn& turn) noexcept {
  return turn.ending == Ending::preempted || turn.ending == Ending::yields;
}

}  // namespace

const Turn* Following::given_turn() const noexcept {
  if (region_.findings.turns.size < region_.orders.usual_turns) return nullptr;
  return state_.next_turn < region_.turns.size ? &region_.turns.items[state_.next_turn] : nullptr;
}

void Following::note_divergence() noexcept {
  Outcome& outcome = region_.findings.outcome;
  if (outcome.divergence_step == 0) outcome.divergence_step = std::max<std::uint64_t>(outcome.steps, 1);
}

Contender* Following::thread_for(const Turn& turn) noexcept {
  Contender* const thread = roster_.find([&](const Contender& other) { return other.number == turn.thread; });
  if (thread == nullptr || (stops_at_a_step(turn) && thread->steps >= turn.until)) return nullptr;
  return thread->is_runnable || (turn.delays_others && may_delay_until(region_, thread->wakes_at)) ? thread : nullptr;
}

Contender& Following::next_in_order() noexcept {
  Contender* const later =
      roster_.find([&](const Contender& thread) { return thread.is_runnable && thread.number > roster_.turn.thread; });
  return later != nullptr ? *later : *roster_.find([](const Contender& thread) { return thread.is_runnable; });
}

Contender& Following::after_turn(Ending ending) noexcept {
  if (const Turn* const given = given_turn()) {
    const Turn& taken = roster_.turn;
    if (given->thread != taken.thread || given->until != taken.until || given->operation != taken.operation ||
        given->ending != ending) {
      note_divergence();
    }
    ++state_.next_turn;
  } else if (region_.findings.turns.size + 1 != region_.orders.usual_turns) {
    return next_in_order();
  }
  for (; state_.next_turn < region_.turns.size; ++state_.next_turn) {
    if (Contender* const thread = thread_for(region_.turns.items[state_.next_turn])) return *thread;
    note_divergence();
  }
  region_.findings.outcome.followed_turns = region_.findings.turns.size + 1;
  return next_in_order();
}

Contender& Following::at_step(Contender& running, bool gives_way) noexcept {
  const Turn* const given = given_turn();
  if (given != nullptr && running.steps < given->until) return running;
  if (given != nullptr && !stops_at_a_step(*given)) {
    if (running.steps == given->until) return running;
    note_divergence();
  }
  const bool is_told_to_stop = given != nullptr && stops_at_a_step(*given);
  const bool has_had_enough = gives_way || region_.findings.outcome.steps - roster_.turn_began >= kQuantum;
  if (!is_told_to_stop && (!has_had_enough || roster_.runnable <= 1)) return running;
  return after_turn(gives_way ? Ending::yields : Ending::preempted);
}

std::uint32_t Following::choose(const Contender& running, Question /*question*/, std::uint32_t ways) noexcept {
  const std::span<const Choice> choices = region_.choices.all();
  const auto found = std::ranges::lower_bound(choices, Choice{running.number, running.steps, 0});
  const bool is_given = found != choices.end() && found->thread == running.number && found->step == running.steps;
  return is_given ? std::min(found->skipped, ways - 1) : 0;
}

std::uint32_t Following::choose_fault(const Fault& occasion, std::uint32_t ways) noexcept {
  const std::span<const Fault> faults = region_.faults.all();
  const auto found = std::ranges::lower_bound(faults, occasion);
  const bool is_given = found != faults.end() && found->thread == occasion.thread && found->kind == occasion.kind &&
                        found->occasion == occasion.occasion;
  return is_given ? std::min(found->way, ways) : 0;
}

void Following::finish() noexcept {
  if (state_.next_turn >= region_.turns.size) return;
  region_.findings.outcome.followed_turns = region_.findings.turns.size;
  if (region_.turns.items[state_.next_turn] != roster_.turn) note_divergence();
}

}  // namespace ringside::hunt
