// Depth-first over execution graphs. A run takes the newest choice at every new event, and leaves the other choices,
// and the revisits, as branches for later runs. Only the branches along one path are alive, so memory stays flat.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "explore/search/revisits.hpp"
#include "explore/search/search.hpp"

namespace ringside::explorer {

class Walk {
 public:
  explicit Walk(Execution& execution) : execution_(execution), graph_(execution.graph()) {}

  /// Runs the plan, which is empty for the first execution, and goes on from it.
  Ending run(const Plan& plan);
  /// Takes the last branch, which is the next in depth-first order, and runs it.
  Ending run_next();
  /// Whether the last run did anything beyond finding out that its plan leads nowhere.
  [[nodiscard]] bool was_begun() const { return was_begun_; }
  [[nodiscard]] const Plan& last_plan() const { return plan_; }
  [[nodiscard]] std::deque<Branch>& branches() { return branches_; }

 private:
  Ending run_one();
  void go_on();
  void prune_retry(Thread& thread);
  bool grows_without_end();
  bool stops_by_itself(ThreadNumber number);
  void step(Thread& thread);
  void branch_on_read(Thread& thread, Step step);
  void revisit_from_lost_update(const Thread& thread, const Step& read, Value written);
  void branch_on_write(Thread& thread, Step step);
  void leave_for_later(const Step& step);
  void revisit(const NewWrite& write);
  [[nodiscard]] bool swaps_symmetric_threads(const NewWrite& write, const Plan& plan) const;

  Execution& execution_;
  Graph& graph_;
  Plan plan_;
  std::shared_ptr<Plan> this_run_;  ///< Filled in when the run ends, if a branch needs it.
  std::deque<Branch> branches_;
  std::vector<Plan> revisits_;
  bool was_begun_ = false;
  EventId longest_ = 0;
  int new_maxima_ = 0;  ///< Executions that were longer than all before them.
};

}  // namespace ringside::explorer
