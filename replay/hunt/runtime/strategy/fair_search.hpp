// Chooses who runs by a ranking and a plan's holds, and keeps the result fair.
//
// The runnable thread with the highest priority runs. A thread that the plan holds runs only when no other thread can
// make progress. Priorities are positive until a thread yields, spins or uses up its quantum; then it drops below all
// others. No thread starves: one that has been passed over for long gets a quantum, whatever its rank.
//
// A context switch costs as much as a hundred steps, so a run has a budget of preemptions. New sites and new threads
// add much to that budget, and repeated steps add only a little.
#pragma once

#include "hunt/runtime/strategy/holds.hpp"
#include "hunt/runtime/strategy/ranking.hpp"
#include "hunt/runtime/strategy/strategy.hpp"

namespace ringside::hunt {

class FairSearch final : public Strategy {
 public:
  struct State {
    Priorities priorities;
    Holds::State holds;
    std::uint32_t switches_left;
    std::uint64_t next_allowance;
    std::uint64_t quantum_end;
    std::uint32_t idle_turns;        ///< Yields and expired quanta since a held thread was last released.
    std::uint32_t max_idle_turns;    ///< A held thread is released once `idle_turns` exceeds this.
    std::uint64_t starvation_limit;  ///< How much effort a runnable thread may be passed over for.
    std::uint32_t quanta;            ///< How many quanta have expired.
    bool has_whole_quantum;          ///< The running thread is not preempted before its quantum ends.
  };

  FairSearch(Region& region, Roster& roster, Coverage& coverage, Ranking& ranking, State& state) noexcept;

  /// Once for a run, before its first thread is admitted.
  void start() noexcept;

  void admit(Contender& thread) noexcept override;
  Contender& at_step(Contender& running, bool gives_way) noexcept override;
  Contender& after_turn(Ending ending) noexcept override;
  std::uint32_t choose(const Contender& running, Question question, std::uint32_t ways) noexcept override;
  std::uint32_t choose_fault(const Fault& occasion, std::uint32_t ways) noexcept override;

 private:
  void allow_switches(std::uint32_t count) noexcept;
  void start_quantum() noexcept;
  Contender& pick() noexcept;
  Contender& pick_by_plan() noexcept;
  Contender& highest_ranking() noexcept;
  Contender* short_sleeper() noexcept;
  Contender* starved_thread() noexcept;

  const Region& region_;
  const Plan& plan_;
  const Outcome& outcome_;
  Roster& roster_;
  Coverage& coverage_;
  Ranking& ranking_;
  State& state_;
  Dice& dice_;
  Holds holds_;
};

}  // namespace ringside::hunt
