// Which runs survey an ordinary build's instructions, and which of the learnt ones are steps in each run.
// runtime/linux/survey.hpp says how they are learnt.
#pragma once

#include <span>
#include <vector>

#include "hunt/run_result.hpp"

namespace ringside::hunt {

class InstructionPlanner {
 public:
  explicit InstructionPlanner(std::uint64_t seed) : dice_{seed} {}

  void learn(const Plan& plan, const RunResult& result);
  void add_to(Plan& plan, Schedule& setting);

 private:
  Dice dice_;
  std::vector<Breakpoint> learnt_;  ///< Sorted.
  std::uint64_t runs_ = 0;
  std::uint64_t next_survey_ = 0;
  std::uint64_t runs_between_surveys_ = 1;
  std::uint64_t steps_ = 0;  ///< Of the latest run.
  std::size_t most_sites_ = 0;
  bool runs_handlers_ = false;
};

/// Keeps the list sorted, and within `limit`. Returns whether the list has changed.
bool add_breakpoints(std::vector<Breakpoint>& list, std::span<const Breakpoint> more, std::size_t limit);

}  // namespace ringside::hunt
