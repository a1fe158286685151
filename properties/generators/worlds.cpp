#include "generators/worlds.hpp"

#include <algorithm>
#include <utility>

namespace ringside::generators {

using models::Step;
using models::Verb;

LockWorld::LockWorld(int threads, int locks, bool with_readers, std::set<int> late_release_locks)
    : locks_(locks), with_readers_(with_readers), late_release_locks_(std::move(late_release_locks)) {
  for (int thread = 1; thread <= threads; ++thread) {
    for (int lock = 0; lock < locks; ++lock) threads_[thread].holds[lock] = {};
  }
}

// On a late-release lock, a holder at depth 1 that is not waiting may have unlocked already, and not yet logged it.
bool LockWorld::can_obtain(int thread, int lock, Verb verb) const {
  return std::ranges::all_of(threads_, [&](const std::pair<const int, Thread>& entry) {
    const auto& [number, other] = entry;
    const Hold& hold = other.holds.at(lock);
    const int in_the_way = hold.exclusive + (verb == Verb::obtain ? hold.shared : 0);
    return number == thread || in_the_way == 0 ||
           (late_release_locks_.contains(lock) && in_the_way == 1 && !other.waiting_for && !other.unlogged_release);
  });
}

void LockWorld::add_free_moves(int thread, int lock, std::vector<Step>& moves) const {
  const Hold& hold = threads_.at(thread).holds.at(lock);
  const auto offer = [&](bool possible, int weight, Verb verb, std::optional<int> site = std::nullopt) {
    if (possible) moves.insert(moves.end(), weight, {.thread = thread, .verb = verb, .subject = lock, .site = site});
  };
  offer(true, 2, Verb::wait);
  offer(true, 1, Verb::wait, thread);
  offer(with_readers_, 3, Verb::wait_shared);
  offer(can_obtain(thread, lock, Verb::obtain), 1, Verb::obtain);
  offer(with_readers_ && can_obtain(thread, lock, Verb::obtain_shared), 1, Verb::obtain_shared, 9);
  offer(hold.exclusive > 0, 8, Verb::release);
  offer(hold.shared > 0, 8, Verb::release_shared);
  offer(hold.markable, 1, Verb::mark, 20 + hold.exclusive);
}

std::vector<Step> LockWorld::moves() const {
  std::vector<Step> moves;
  for (const auto& [number, thread] : threads_) {
    if (thread.unlogged_release) {
      moves.insert(moves.end(), 4, *thread.unlogged_release);
    } else if (thread.waiting_for) {
      const Step& obtain = *thread.waiting_for;
      if (can_obtain(number, obtain.subject, obtain.verb)) moves.insert(moves.end(), 8, obtain);
      moves.push_back({.thread = number, .verb = Verb::cancel, .subject = obtain.subject});
    } else {
      for (int lock = 0; lock < locks_; ++lock) add_free_moves(number, lock, moves);
    }
  }
  return moves;
}

void LockWorld::obtain(const Step& step) {
  for (auto& [number, other] : threads_) {
    Hold& hold = other.holds[step.subject];
    if (number == step.thread) {
      ++(step.verb == Verb::obtain ? hold.exclusive : hold.shared);
    } else if (hold.exclusive > 0 || (hold.shared > 0 && step.verb == Verb::obtain)) {
      other.unlogged_release = {
          .thread = number, .verb = hold.exclusive > 0 ? Verb::release : Verb::release_shared, .subject = step.subject};
      --(hold.exclusive > 0 ? hold.exclusive : hold.shared);
    }
  }
}

void LockWorld::apply(const Step& step) {
  Thread& thread = threads_[step.thread];
  Hold& hold = thread.holds[step.subject];
  thread.waiting_for.reset();
  if (std::exchange(thread.unlogged_release, std::nullopt)) return;
  hold.markable |= models::is_wait_or_obtain(step.verb);
  if (step.verb == Verb::wait || step.verb == Verb::wait_shared) {
    thread.waiting_for = {.thread = step.thread,
                          .verb = step.verb == Verb::wait ? Verb::obtain : Verb::obtain_shared,
                          .subject = step.subject};
  }
  if (step.verb == Verb::obtain || step.verb == Verb::obtain_shared) obtain(step);
  if (step.verb == Verb::release) --hold.exclusive;
  if (step.verb == Verb::release_shared) --hold.shared;
}

std::vector<Step> RingWorld::moves() const {
  std::vector<Step> moves;
  bool at_rest = true;
  for (int writer = 0; writer < std::ssize(stages_); ++writer) {
    // The first writer is quick, and laps the others while they stall.
    const auto offer = [&](int weight, Verb verb, int sample = 0) {
      moves.insert(moves.end(), writer == 0 && verb != Verb::abandon ? weight * 4 : weight,
                   {.thread = writer, .verb = verb, .subject = sample});
    };
    const Verb stage = stages_[writer];
    const bool is_idle = stage != Verb::reserve && stage != Verb::claim;
    at_rest &= is_idle;
    offer(is_idle ? 2 : 1, is_idle ? Verb::reserve : Verb::abandon);
    if (stage != Verb::claim) offer(3, Verb::claim);
    for (int sample = 0; stage == Verb::claim && sample < 6; ++sample) offer(1, Verb::publish, writer * 10 + sample);
  }
  moves.insert(moves.end(), 5, {.thread = 9, .verb = Verb::visit});
  if (at_rest) moves.push_back({.thread = 9, .verb = Verb::reset});
  return moves;
}

void RingWorld::apply(const Step& step) {
  if (step.thread < std::ssize(stages_)) stages_[step.thread] = step.verb;
}

std::vector<Step> SchedWorld::moves() const {
  std::vector<Step> moves;
  for (int cpu = 0; cpu < std::ssize(running_); ++cpu) {
    const int thread = running_[cpu];
    for (int next = 0; next < std::ssize(open_scopes_); ++next) {
      if (next == 0 ? thread == 0 : std::ranges::count(running_, next) != 0) continue;
      for (const char* const reason : {"preempted", "sleep", "io"}) {
        moves.push_back({.thread = thread, .verb = Verb::switch_to, .subject = next, .cpu = cpu, .reason = reason});
      }
    }
    if (thread == 0) continue;
    for (int name = 0; name < 2; ++name) {
      moves.push_back({.thread = thread, .verb = Verb::begin, .subject = name});
      if (open_scopes_[thread] > 0) moves.insert(moves.end(), 2, {.thread = thread, .verb = Verb::end});
      const bool attached = fiber_hosts_.contains(name);
      if (!attached || fiber_hosts_.at(name) == thread) {
        moves.push_back({.thread = thread, .verb = attached ? Verb::detach : Verb::attach, .subject = name});
      }
    }
  }
  return moves;
}

void SchedWorld::apply(const Step& step) {
  if (step.verb == Verb::switch_to) running_[step.cpu] = step.subject;
  if (step.verb == Verb::begin) ++open_scopes_[step.thread];
  if (step.verb == Verb::end) --open_scopes_[step.thread];
  if (step.verb == Verb::attach) fiber_hosts_[step.subject] = step.thread;
  if (step.verb == Verb::detach) fiber_hosts_.erase(step.subject);
}

}  // namespace ringside::generators
