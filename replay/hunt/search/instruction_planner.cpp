#include "hunt/search/instruction_planner.hpp"

#include <utility>

namespace ringside::hunt {
namespace {

constexpr std::size_t kMostLearnt = 1 << 16;
/// If no more than this many breakpoints are known, every run uses all of them.
constexpr std::size_t kFewBreakpoints = 48;
constexpr std::size_t kMostInARun = 256;
constexpr std::uint64_t kFirstSurveys = 4;

}  // namespace

bool add_breakpoints(std::vector<Breakpoint>& list, std::span<const Breakpoint> more, std::size_t limit) {
  bool has_changed = false;
  for (const Breakpoint& added : more) {
    const auto position = std::ranges::lower_bound(list, Breakpoint{added.build, added.offset, false});
    if (position != list.end() && position->build == added.build && position->offset == added.offset) {
      has_changed |= added.polls && !std::exchange(position->polls, true);
    } else if (list.size() < limit) {
      list.insert(position, added);
      has_changed = true;
    }
  }
  return has_changed;
}

void InstructionPlanner::learn(const Plan& plan, const RunResult& result) {
  steps_ = result.outcome.steps;
  const bool has_learnt = add_breakpoints(learnt_, result.new_breakpoints, kMostLearnt);
  const bool has_first_handler = result.outcome.has_run_a_handler && !std::exchange(runs_handlers_, true);
  // New steps lead to new orders, and new orders may reach code that no survey has seen.
  const bool has_new_code = plan.survey == Plan::Survey::none && result.sites.size() > most_sites_;
  most_sites_ = std::max(most_sites_, result.sites.size());
  if (!has_learnt && !has_first_handler && !has_new_code) return;
  runs_between_surveys_ = std::min(runs_between_surveys_, 1 + runs_ / 8);
  next_survey_ = std::min(next_survey_, runs_ + runs_between_surveys_);
}

void InstructionPlanner::add_to(Plan& plan, Schedule& setting) {
  if (++runs_ > next_survey_) {
    plan.survey = runs_handlers_ ? Plan::Survey::with_handlers : Plan::Survey::threads;
    // Probes are used up by the first hits, so some surveys begin later.
    if (runs_ > kFirstSurveys && dice_.one_in(3)) plan.survey_start = dice_.roll() % (steps_ + 1);
    next_survey_ = runs_ + runs_between_surveys_ - 1;
    runs_between_surveys_ += (runs_between_surveys_ + 1) / 2;
  }
  constexpr std::array<std::uint32_t, 16> kSteps{16, 16, 16, 16, 32, 32, 32, 32, 64, 64, 64, 128, 128, 256, 512, 4096};
  setting.conditions.steps_at_a_breakpoint = kSteps[dice_.below(kSteps.size())];
  // With many breakpoints, each order of the calls becomes rarer, so some runs use few or none. A run takes a
  // contiguous range, since neighbouring breakpoints tend to be in one function.
  const std::size_t count = learnt_.size() <= kFewBreakpoints ? learnt_.size()
                            : dice_.one_in(4)                 ? 0
                                                              : std::min(kMostInARun >> dice_.below(3), learnt_.size());
  const std::size_t first = learnt_.empty() ? 0 : dice_.below(learnt_.size());
  setting.breakpoints.clear();
  for (std::size_t position = 0; position < learnt_.size() && setting.breakpoints.size() < kMaxBreakpoints;
       ++position) {
    if (learnt_[position].polls || (position + learnt_.size() - first) % learnt_.size() < count)
      setting.breakpoints.push_back(learnt_[position]);
  }
}

}  // namespace ringside::hunt
