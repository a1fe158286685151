#include "hunt/runtime/steering.hpp"

#include <limits>
#include <utility>

#include "hunt/runtime/coverage.hpp"
#include "hunt/runtime/waits.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uint32_t kSwitchesForNews = 16;
constexpr std::uint32_t kMostSwitchesSaved = 4096;
constexpr std::uint64_t kStepsForASwitch = 512;
constexpr std::uint64_t kShortestNeglect = 4096;
constexpr std::uint32_t kQuantaBeforeFairness = 64;

const Plan& plan() noexcept { return *region->orders.plan; }
Steering& steering() noexcept { return run().steering; }

void allow_switches(std::uint32_t count) noexcept {
  steering().switches_left = std::min(steering().switches_left + count, kMostSwitchesSaved);
}

std::int64_t random_priority() noexcept { return static_cast<std::int64_t>(steering().dice.roll() >> 1); }

std::int64_t priority_at_site(Site site) noexcept {
  // The low bits are random, to choose among threads at one site.
  return static_cast<std::int64_t>(scramble(plan().seed, raw(site)) >> 33 << 32 | steering().dice.roll() >> 32);
}

std::int64_t priority_when_held(const Thread& thread) noexcept {
  switch (plan().release) {
    case Plan::Release::oldest_first: return ~raw(thread.number);
    case Plan::Release::newest_first: return raw(thread.number);
    default: return thread.priority;
  }
}

void start_quantum() noexcept { steering().quantum_end = outcome().steps + 512 + steering().dice.below(2048); }

bool is_held_at(Site site) noexcept {
  bool is_held = plan().hold_odds != 0 && scramble(~plan().seed, raw(site)) % plan().hold_odds == 0;
  for (std::size_t index = 0; index < plan().holds.size(); ++index) {
    const Hold& hold = plan().holds[index];
    if (steering().is_spent[index]) continue;
    if (site == hold.site) is_held |= ++steering().arrivals[index] == hold.arrival || hold.arrival == 0;
    is_held |= site == hold.after;
  }
  return is_held;
}

/// The thread that has to run now for a hold's two sites to follow each other.
Thread* next_of_pair(std::size_t index) noexcept {
  const Hold& hold = plan().holds[index];
  if (hold.after == Site::none || steering().is_spent[index]) return nullptr;
  const auto is_at = [](const Thread& thread, Site site) { return is_runnable(thread) && thread.site == site; };
  Thread* const later = find_thread([&](const Thread& thread) {
    const LastUse* const last = is_at(thread, hold.site) ? last_use_of(thread) : nullptr;
    return last != nullptr && last->site == hold.after && last->thread != thread.number;
  });
  if (later != nullptr) {
    steering().is_spent[index] = true;
    return later;
  }
  const Thread* const waiting = find_thread([&](const Thread& thread) { return is_at(thread, hold.site); });
  if (waiting == nullptr) return nullptr;
  return find_thread([&](const Thread& thread) {
    return &thread != waiting && is_at(thread, hold.after) && thread.is_held && thread.object == waiting->object;
  });
}

Thread& highest_ranking() noexcept {
  const bool has_waited_enough = steering().idle_turns > steering().patience;
  Thread* best = nullptr;
  const auto rank = [&](const Thread& thread) {
    return std::pair(thread.is_held == has_waited_enough,
                     thread.is_held ? priority_when_held(thread) : thread.priority);
  };
  for_each_thread([&](Thread& thread) {
    if (is_runnable(thread) && (best == nullptr || rank(thread) > rank(*best))) best = &thread;
  });
  return *best;
}

Thread& pick_by_plan() noexcept {
  Thread* best = nullptr;
  for (std::size_t index = 0; index < plan().holds.size() && best == nullptr; ++index) best = next_of_pair(index);
  if (best != nullptr) {
    best->priority = std::numeric_limits<std::int64_t>::max();
  } else {
    best = &highest_ranking();
    if (plan().delay_odds != 0 && (best->is_held || steering().dice.one_in(plan().delay_odds))) {
      if (Thread* const sleeper = short_sleeper()) {
        sleeper->is_held = false;
        sleeper->priority = std::numeric_limits<std::int64_t>::max();
        return *sleeper;
      }
    }
  }
  if (std::exchange(best->is_held, false)) {
    // Others may be spinning for it, and a hold in a loop would make them do so in every round.
    if (steering().idle_turns > steering().patience && steering().patience > 1) --steering().patience;
    steering().idle_turns = 0;
  }
  if (plan().style == Plan::Style::events && best->object != 0) {
    // A step that lost to another on its own object gets a new chance, as partial order sampling has it.
    for_each_thread([&](Thread& rival) {
      if (&rival != best && rival.object == best->object && rival.priority >= 0) rival.priority = random_priority();
    });
  }
  return *best;
}

/// Others may be spinning until this thread has run. To starve it would make up a hang.
Thread* neglected_thread() noexcept {
  Steering& state = steering();
  Thread* oldest = nullptr;
  for_each_thread([&](Thread& thread) {
    if (is_runnable(thread) && (oldest == nullptr || thread.picked_at < oldest->picked_at)) oldest = &thread;
  });
  if (outcome().effort - oldest->picked_at < state.longest_neglect || oldest->number == run().turn.thread)
    return nullptr;
  // If it goes on happening, the run becomes a round robin.
  state.longest_neglect = std::max(state.longest_neglect - state.longest_neglect / 8, kShortestNeglect);
  oldest->is_held = false;
  return oldest;
}

Thread& pick() noexcept {
  Thread* const neglected = neglected_thread();
  steering().is_making_up = neglected != nullptr;
  Thread& next = neglected != nullptr ? *neglected : pick_by_plan();
  next.picked_at = outcome().effort;
  return next;
}

/// Whether a switch here could show nothing that one at a step nearby would not.
bool is_dull(Operation operation) noexcept {
  return operation == Operation::unlock || operation == Operation::clock || operation == Operation::finish;
}

void set_priority(Thread& self) noexcept {
  if (plan().style == Plan::Style::events) {
    self.priority = random_priority();
  } else if (plan().style == Plan::Style::sites) {
    self.priority = priority_at_site(self.site);
  } else if (steering().dice.one_in(plan().drop_odds)) {
    self.priority = --steering().lowest_priority;
  }
}

}  // namespace

void start_steering() noexcept {
  steering() = {.dice = {plan().seed}, .switches_left = 128};
  steering().patience = 1U << steering().dice.below(6);
  steering().longest_neglect = kShortestNeglect << (2 + steering().dice.below(4));
  start_quantum();
}

void steer_new_thread(Thread& thread) noexcept {
  thread.site = Site{static_cast<std::uint32_t>(scramble(thread.kind + 1)) | 1};
  record_visit(thread.site);
  thread.priority = plan().style == Plan::Style::sites ? priority_at_site(thread.site) : random_priority();
  thread.is_held = outcome().threads > 1 && is_held_at(thread.site);
  thread.picked_at = outcome().effort;
  allow_switches(kSwitchesForNews);
}

Thread& steer_at_step(Thread& self, Caller caller, bool gives_way) noexcept {
  Steering& state = steering();
  self.site = site_of(self, caller);
  if (run().live.size == 1) return self;
  if (record_visit(self.site)) allow_switches(kSwitchesForNews);
  if (outcome().steps >= state.next_allowance) {
    // At uneven intervals, or the switch would always fall at the same place in a loop.
    state.next_allowance = outcome().steps + state.dice.below(8 * kStepsForASwitch);
    allow_switches(4);
  }
  if (gives_way || outcome().steps >= state.quantum_end) {
    ++state.idle_turns;
    self.priority = --state.lowest_priority;
    start_quantum();
    Thread& next = pick();
    // Spinning earns switches. If all were spent on the thread that is waited for, it would crawl.
    if (!gives_way && ++state.quanta > kQuantaBeforeFairness) state.is_making_up |= state.dice.one_in(2);
    return next;
  }
  if (state.switches_left == 0 || state.is_making_up) return self;
  self.is_held = is_held_at(self.site);
  if (!self.is_held && is_dull(self.operation) && !state.dice.one_in(8)) return self;
  set_priority(self);
  Thread& next = pick();
  if (&next != &self) {
    --state.switches_left;
    start_quantum();
  }
  return next;
}

Thread& steer_after_turn() noexcept {
  start_quantum();
  return pick();
}

}  // namespace ringside::hunt
