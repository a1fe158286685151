#include "hunt/runtime/linux/lock_cycles.hpp"

#include "hunt/runtime/linux/call.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

/// Time for the other threads to block too, so that the report shows where they end up.
constexpr std::uint64_t kEffortToSettle = 2000;
/// If a signal or a cancellation could break the cycle, this much effort must first go on sleeps and timeouts.
/// That is some hundreds of sleeps.
constexpr std::uint64_t kWaitingToBeSure = 50'000;

struct Cycle {
  bool exists;
  bool has_join;       ///< A cancellation can end a join.
  bool is_one_thread;  ///< A thread waits for itself. Some programs then have another thread unlock the mutex.
};

struct LockCycles {
  bool may_waits_be_broken;
  std::optional<TaskSlot> member;  ///< A thread in the first cycle that has not been broken.
  std::uint64_t effort;            ///< Outcome::effort when that cycle formed.
  std::uint64_t waiting_effort;
  std::uint32_t searches;
};

constinit LockCycles* cycles = nullptr;

bool waits_for(const Task& waiter, const Wait& wait, const Task& other) noexcept {
  if (waiter.awaited_thread != 0) return other.process == waiter.process && other.handle == waiter.awaited_thread;
  if (wait.owner == nullptr) return false;
  if (waiter.awaited_owner != 0) return other.id == waiter.awaited_owner;
  if (other.address_space != waiter.address_space) return false;
  // A reader-writer lock that no writer holds. A writer waits for each reader, and a reader waits for a queued writer.
  return waiter.awaited_write_lock != nullptr ? std::ranges::count(other.read_locks, wait.object) != 0
                                              : other.awaited_write_lock == wait.object;
}

Cycle cycle_through(Task& first, const Wait& first_wait) noexcept {
  static constinit List<Task*, kMaxThreads> reached{};
  const std::uint32_t search = ++cycles->searches;
  reached.size = 0;
  reached.push(&first);
  Cycle cycle{};
  for (std::uint32_t next = 0; next < reached.size; ++next) {
    const Task& waiter = *reached.items[next];
    const Wait& wait = next == 0 ? first_wait : waiter.wait;
    if (wait.deadline != kNever) continue;
    cycle.has_join |= waiter.awaited_thread != 0;
    for_each_task([&](Task& other) {
      if ((&other != &first && !other.is_blocked) || !waits_for(waiter, wait, other)) return;
      cycle.exists |= &other == &first;
      if (&other != &first && std::exchange(other.reached_by_search, search) != search) reached.push(&other);
    });
  }
  cycle.is_one_thread = reached.size == 1;
  return cycle;
}

}  // namespace

void share_lock_cycles(SharedSpace& space) noexcept { cycles = space.take<LockCycles>(); }
void expect_broken_waits() noexcept { cycles->may_waits_be_broken = true; }

void look_for_cycle(Task& self, const Wait& wait) noexcept {
  // The owner is copied, since a thread in another process cannot read the lock. Any change of owner ends the wait.
  self.awaited_owner = wait.owner != nullptr ? *wait.owner : 0;
  if (cycles->member || is_first_format() || !cycle_through(self, wait).exists) return;
  cycles->member = slot_of(self);
  cycles->effort = scheduler->outcome.effort;
  cycles->waiting_effort = scheduler->outcome.waiting_effort;
}

void judge_cycle(bool is_exiting) noexcept {
  if (!cycles->member) return;
  Task& member = task_at(*cycles->member);
  const Cycle cycle = member.is_used && member.is_blocked ? cycle_through(member, member.wait) : Cycle{};
  if (!cycle.exists) return cycles->member.reset();
  const Outcome& outcome = scheduler->outcome;
  const bool is_certain = !cycle.has_join && !cycle.is_one_thread && !cycles->may_waits_be_broken;
  const bool has_settled = scheduler->roster.runnable == 0 || outcome.effort - cycles->effort >= kEffortToSettle;
  const bool is_left_behind =
      is_exiting && !cycle.is_one_thread && current->handlers_running == 0 && member.process == current->process;
  if ((is_certain && has_settled) || is_left_behind ||
      outcome.waiting_effort - cycles->waiting_effort >= kWaitingToBeSure)
    end_run(Verdict::deadlock);
}

}  // namespace ringside::hunt
