// Each edited schedule is run. If it still fails, the turns that the run really took become the new schedule. So an
// edit need not be exact: a dropped turn merges into its thread's next turn, and the runtime skips what no longer fits.
#include "hunt/search/shrinker.hpp"

#include <set>
#include <tuple>

#include "hunt/search/idle_breakpoints.hpp"
#include "hunt/search/usual_start.hpp"
#include "hunt/story/signature.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uint64_t kMostRuns = 5000;
constexpr std::chrono::seconds kMostTime{20};
/// After the given turns, the runtime goes on in the usual order.
/// If that takes more turns than this, they are not saved.
constexpr std::size_t kLongestUsualEnd = 200;
/// drop_the_start() cuts no shorter start than this. The edits of single turns deal with those.
constexpr std::size_t kShortestUsualStart = 50;

auto size_of(const Schedule& schedule) {
  const auto delays = static_cast<std::size_t>(std::ranges::count_if(schedule.turns, &Turn::delays_others));
  return std::tuple(schedule.preemptions() + delays, schedule.choices.size() + schedule.faults.size(),
                    schedule.turns.size(), schedule.breakpoints.size());
}

class Shrinker {
 public:
  Shrinker(Runner& runner, Schedule schedule, const RunResult& failure, const Budget& budget,
           const support::Progress& progress)
      : runner_(runner),
        failure_(failure.outcome),
        signature_(failure),
        budget_(budget),
        progress_(progress),
        best_(std::move(schedule)) {}

  Shrunk run() && {
    // An edit can leave a thread in a loop with no step. That must not take the whole time for shrinking.
    const std::uint32_t max_silence_ms = best_.max_silence_ms;
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    runner_.follow(best_);
    const std::int64_t run_ms = (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1);
    best_.max_silence_ms = static_cast<std::uint32_t>(std::min<std::int64_t>(max_silence_ms, 1000 + 4 * run_ms));
    for (bool has_gained = true; has_gained && !is_spent();) {
      const auto before = size_of(best_);
      drop_the_end();
      drop_the_start();
      edit_ranges(&Schedule::faults, erase_range<Fault>);
      edit_ranges(&Schedule::choices, erase_range<Choice>);
      drop_retried_loads();
      drop_threads();
      edit_ranges(&Schedule::turns, let_run_on);
      edit_ranges(&Schedule::turns, erase_range<Turn>);
      pull_turns_forward();
      drop_breakpoints();
      has_gained = size_of(best_) < before;
    }
    best_.max_silence_ms = max_silence_ms;
    return {std::move(best_), is_spent()};
  }

 private:
  template <typename Item>
  static bool erase_range(std::vector<Item>& items, std::size_t begin, std::size_t end) {
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(begin), items.begin() + static_cast<std::ptrdiff_t>(end));
    return true;
  }

  /// Removes the preemptions and the delays from these turns.
  static bool let_run_on(std::vector<Turn>& turns, std::size_t begin, std::size_t end) {
    bool has_changed = false;
    for (Turn& turn : std::span(turns).subspan(begin, end - begin)) {
      has_changed |= std::exchange(turn.delays_others, false) || turn.ending == Ending::preempted;
      if (turn.ending == Ending::preempted) turn.ending = Ending::blocks;
    }
    return has_changed;
  }

  [[nodiscard]] bool is_spent() const {
    return runs_ >= kMostRuns || std::chrono::steady_clock::now() >= deadline_ ||
           budget_.is_over(Budget::Phase::shrinking);
  }

  /// Runs the candidate. Returns whether it has become the best schedule.
  bool attempt(const Schedule& candidate) {
    if (is_spent()) return false;
    if (progress_) progress_("shrinking: preemptions left", best_.preemptions(), 0);
    ++runs_;
    RunResult result = runner_.follow(candidate);
    // Fast-forwarding under a busy thread can fire a timeout that had no part in the original failure.
    if (Signature(result) != signature_ || (result.outcome.was_fast_forwarded && !failure_.was_fast_forwarded))
      return false;
    std::vector<Turn>& turns = result.taken.turns;
    if (turns.size() > result.outcome.followed_turns + kLongestUsualEnd) turns.resize(result.outcome.followed_turns);
    if (turns.size() < candidate.usual_turns) return false;
    erase_range(turns, 0, result.taken.usual_turns = candidate.usual_turns);
    if (size_of(result.taken) >= size_of(best_)) return false;
    if (result.taken.breakpoints != best_.breakpoints) usual_run_.reset();
    best_ = std::move(result.taken);
    return true;
  }

  /// Bisects for the shortest prefix that still fails. The turns after the bug has struck seldom matter.
  void drop_the_end() {
    for (std::size_t too_few = 0, enough = best_.turns.size(), kept = 0; too_few < enough;
         kept = (too_few + enough) / 2) {
      Schedule candidate = best_;
      candidate.turns.resize(std::min(kept, candidate.turns.size()));
      if (attempt(candidate)) {
        enough = kept;
      } else {
        too_few = kept + 1;
      }
    }
  }

  void drop_the_start() {
    if (best_.turns.size() <= kShortestUsualStart || is_spent()) return;
    const Tracing landmarks{Tracing::Purpose::landmarks};
    if (!usual_run_)
      usual_run_ = runner_.follow({best_.conditions, best_.max_silence_ms, best_.racing, best_.breakpoints}, landmarks);
    const RunResult failing = runner_.follow(best_, landmarks);
    const std::size_t end = best_.usual_turns + best_.turns.size();
    for (const LandmarkPair& cut : places_to_cut(failing, *usual_run_, best_.usual_turns + kShortestUsualStart, end)) {
      if (attempt(with_usual_start(failing, *usual_run_, cut, end))) return;
    }
  }

  /// With few breakpoints, a schedule is likelier to work on a machine with other builds of the system's libraries.
  void drop_breakpoints() {
    if (best_.breakpoints.empty() || is_spent()) return;
    const Schedule candidate = without_idle_breakpoints(best_, runner_.follow(best_, {Tracing::Purpose::landmarks}));
    if (candidate.breakpoints != best_.breakpoints) attempt(candidate);
  }

  /// A stale load in a spin loop only adds an iteration, so dropping it moves the thread's later steps one earlier.
  void drop_retried_loads() {
    for (std::size_t index = best_.choices.size(); index-- != 0 && !is_spent();) {
      if (index >= best_.choices.size()) continue;
      Schedule candidate = best_;
      const Choice dropped = candidate.choices[index];
      erase_range(candidate.choices, index, index + 1);
      const auto pull = [&](ThreadNumber thread, std::uint32_t& step) {
        if (thread == dropped.thread && step > dropped.step) --step;
      };
      for (Choice& choice : candidate.choices) pull(choice.thread, choice.step);
      for (Turn& turn : candidate.turns) pull(turn.thread, turn.until);
      attempt(candidate);
    }
  }

  /// Drops the turns of half of the threads, then a quarter, and so on.
  /// A thread with no turns runs when all others block.
  void drop_threads() {
    std::set<ThreadNumber> numbers;
    for (const Turn& turn : best_.turns) numbers.insert(turn.thread);
    const std::vector<ThreadNumber> threads(numbers.begin(), numbers.end());
    for (std::size_t width = threads.size() / 2; width != 0; width /= 2) {
      for (std::size_t first = 1; first < threads.size() && !is_spent(); first += width) {
        Schedule candidate = best_;
        const ThreadNumber last = threads[std::min(first + width, threads.size()) - 1];
        const auto is_dropped = [&](const Turn& turn) { return turn.thread >= threads[first] && turn.thread <= last; };
        if (std::erase_if(candidate.turns, is_dropped) != 0) attempt(candidate);
      }
    }
  }

  /// Tries the edit on ever shorter ranges, from the back.
  template <typename Item, typename Edit>
  void edit_ranges(std::vector<Item> Schedule::* list, Edit edit) {
    for (std::size_t width = (best_.*list).size(); width != 0; width = width == 1 ? 0 : (width + 1) / 2) {
      for (std::size_t end = (best_.*list).size(); end != 0 && !is_spent();) {
        const std::size_t begin = end - std::min(end, width);
        Schedule candidate = best_;
        if (edit(candidate.*list, begin, end)) attempt(candidate);
        end = std::min(begin, (best_.*list).size());
      }
    }
  }

  /// Moves a preempted thread's next turn up to right after the preemption.
  void pull_turns_forward() {
    for (std::size_t index = 0; index < best_.turns.size() && !is_spent(); ++index) {
      if (best_.turns[index].ending != Ending::preempted) continue;
      Schedule candidate = best_;
      const auto turn = candidate.turns.begin() + static_cast<std::ptrdiff_t>(index);
      const auto next = std::ranges::find(turn + 1, candidate.turns.end(), turn->thread, &Turn::thread);
      if (next == candidate.turns.end()) continue;
      std::rotate(turn + 1, next, next + 1);
      attempt(candidate);
    }
  }

  Runner& runner_;
  const Outcome& failure_;
  Signature signature_;
  const Budget& budget_;
  const support::Progress& progress_;
  Schedule best_;
  std::optional<RunResult> usual_run_;  ///< A cached run in the usual order, with no turns given.
  std::uint64_t runs_ = 0;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + kMostTime;
};

}  // namespace

Shrunk shrink(Runner& runner, Schedule schedule, const RunResult& failure, const Budget& budget,
              const support::Progress& progress) {
  return Shrinker(runner, std::move(schedule), failure, budget, progress).run();
}

}  // namespace ringside::hunt
