#include "hunt/runtime/following.hpp"

#include "hunt/runtime/notes.hpp"
#include "hunt/runtime/waits.hpp"

namespace ringside::hunt {
namespace {

/// A prime, so that it does not end at the same place in every round of a loop. Saved schedules depend on it.
constexpr std::uint64_t kQuantum = 20'011;

/// Null after the last.
const Turn* given_turn() noexcept {
  return run().next_given_turn < region->turns.size ? &region->turns.items[run().next_given_turn] : nullptr;
}

void note_misfit() noexcept {
  if (outcome().misfit_step != 0) return;
  outcome().misfit_step = std::max<std::uint64_t>(outcome().steps, 1);
  if (region->orders.tracing.is_on && own_thread != nullptr) take_note(Note::Kind::misfit);
}

bool stops_at_a_step(const Turn& turn) noexcept {
  return turn.ending == Ending::preempted || turn.ending == Ending::yields;
}

Thread* thread_for(const Turn& turn) noexcept {
  Thread* const thread = find_thread([&](const Thread& other) { return other.number == turn.thread; });
  if (thread == nullptr || (stops_at_a_step(turn) && thread->steps >= turn.until)) return nullptr;
  return is_runnable(*thread) || (turn.delays_others && may_delay_until(thread->wait.deadline)) ? thread : nullptr;
}

Thread& next_in_order() noexcept {
  Thread* const later =
      find_thread([](const Thread& thread) { return is_runnable(thread) && thread.number > run().turn.thread; });
  return later != nullptr ? *later : *find_thread(is_runnable);
}

}  // namespace

Thread& follow_after_turn(Ending ending) noexcept {
  const Turn* given = given_turn();
  if (given == nullptr) return next_in_order();
  const Turn& taken = run().turn;
  if (given->thread != taken.thread || given->until != taken.until || given->operation != taken.operation ||
      given->ending != ending) {
    note_misfit();
  }
  for (++run().next_given_turn; (given = given_turn()) != nullptr; ++run().next_given_turn) {
    if (Thread* const thread = thread_for(*given)) return *thread;
    note_misfit();
  }
  outcome().followed_turns = region->findings.turns.size + 1;
  return next_in_order();
}

Thread& follow_at_step(Thread& self, bool gives_way) noexcept {
  const Turn* const given = given_turn();
  if (given != nullptr && self.steps < given->until) return self;
  if (given != nullptr && !stops_at_a_step(*given)) {
    if (self.steps == given->until) return self;
    note_misfit();
  }
  const bool is_told_to_stop = given != nullptr && stops_at_a_step(*given);
  const bool has_had_enough = gives_way || outcome().steps - run().turn_began >= kQuantum;
  if (!is_told_to_stop && (!has_had_enough || run().runnable <= 1)) return self;
  return follow_after_turn(gives_way ? Ending::yields : Ending::preempted);
}

std::uint32_t given_choice(const Thread& self) noexcept {
  const std::span<const Choice> choices = region->choices.all();
  const auto found = std::ranges::lower_bound(choices, Choice{self.number, self.steps, 0});
  return found != choices.end() && found->thread == self.number && found->step == self.steps ? found->skipped : 0;
}

void finish_following() noexcept {
  const Turn* const given = given_turn();
  if (given == nullptr) return;
  outcome().followed_turns = region->findings.turns.size;
  if (*given != run().turn) note_misfit();
}

}  // namespace ringside::hunt
