#include "explore/check.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

#include <fmt/format.h>

#include "explore/report/failure_report.hpp"
#include "explore/run/traps.hpp"
#include "explore/schedule.hpp"
#include "explore/search/search.hpp"
#include "explore/search/shrink.hpp"
#include "log/text/fields.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"
#include "support/progress_line.hpp"
#include "support/shell.hpp"

namespace ringside::explorer {
namespace {

using Search = ExploreOptions::Search;
using Stop = Progress::Stop;

constexpr std::uint64_t kDefaultRandomExecutions = 10'000;

// There is one Execution, so checks on different threads take turns.
std::mutex turn;

std::string keyword_of(Verdict verdict) {
  std::string keyword(title_of(verdict));
  std::ranges::replace(keyword, ' ', '_');
  return keyword;
}

Subject subject_of(const Check& check, std::uint32_t spurious_failures, OrderSites* sites) {
  Subject subject{check.body, spurious_failures};
  if (sites != nullptr)
    subject.reorder = [sites](const Thread& thread, Operation& operation) { sites->visit(thread, operation); };
  return subject;
}

Bounds bounds_of(const ExploreOptions& options) {
  Bounds bounds{options.max_executions, std::nullopt, *options.shard};
  if (options.max_time)
    bounds.deadline = std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::nanoseconds>(std::min(
                                                             *options.max_time, {1e9 * std::chrono::seconds(1)}));
  if (options.search == Search::exhaustive) return bounds;
  if (!bounds.executions && !bounds.deadline) bounds.executions = kDefaultRandomExecutions;
  // The shards share the random search's executions out.
  if (bounds.executions)
    bounds.executions = (*bounds.executions + bounds.shard.count - bounds.shard.index) / bounds.shard.count;
  return bounds;
}

Progress run_search(Execution& execution, const ExploreOptions& options) {
  Bounds bounds = bounds_of(options);
  support::ProgressLine line;
  if (const support::Progress show = line.callback())
    bounds.on_progress = [show](std::uint64_t executions) { show("exploring", executions, 0); };
  return options.search == Search::exhaustive ? search_exhaustively(execution, bounds)
                                              : search_randomly(execution, bounds, *options.seed);
}

std::string describe_search(const ExploreOptions& options) {
  const std::string shard =
      options.shard->count == 1 ? "" : fmt::format(", shard {}/{}", options.shard->index, options.shard->count);
  return (options.search == Search::exhaustive ? "exhaustive search"
                                               : fmt::format("random search with seed {}", *options.seed)) +
         shard;
}

std::string describe_stop(const Progress& progress, const ExploreOptions& options, const Execution& execution) {
  if (progress.stop == Stop::execution_bound) return "stopped by the bound on executions";
  if (progress.stop == Stop::time_bound) return "stopped by the bound on time";
  if (execution.loops().cut_a_long_loop())
    return "complete, but a loop of more than 4,096 rounds saw no new value after those";
  return std::string(options.shard->count == 1 ? "complete" : "complete for this shard") +
         (execution.loops().cut_a_counting_spin() ? ", with a spin that counts or reads the clock cut to two rounds"
                                                  : "");
}

std::string replay_command(const Check& check, const std::string& path) {
  const std::string program = support::shell_word(std::filesystem::read_symlink("/proc/self/exe").string());
  if (check.has_replay_command) return fmt::format("{} replay {}", program, support::shell_word(path));
  std::string command = fmt::format("RINGSIDE_REPLAY={} {}", support::shell_word(path), program);
  std::ifstream arguments("/proc/self/cmdline");
  std::string argument;
  for (std::getline(arguments, argument, '\0'); std::getline(arguments, argument, '\0');)
    command += ' ' + support::shell_word(argument);
  return command;
}

std::string save_schedule(const Check& check, const Execution& execution,
                          const std::optional<log::Weakening>& weakening) {
  std::string name = check.options.name;
  if (weakening) name += fmt::format("-{}-{}-{}", weakening->location, weakening->operation, weakening->to);
  if (check.options.shard->count != 1) name += fmt::format("-shard{}", check.options.shard->index);
  std::ranges::replace_if(
      name,
      [](unsigned char character) { return std::isalnum(character) == 0 && character != '.' && character != '_'; },
      '-');
  const std::filesystem::path path = support::failure_path(name.substr(0, 200) + ".schedule");
  const log::ScheduleFile schedule{check.options.name, keyword_of(execution.failure()->verdict),
                                   check.options.spurious_failures, weakening, steps_of(execution)};
  support::write_file(
      path, [&](std::ostream& output) { log::write_schedule(schedule, describe_conflict(execution), output); });
  return path.string();
}

ExploreResult error(const Check& check, std::uint64_t executions, const std::string& message,
                    const std::string& note = "") {
  return {{},    Verdict::error,
          false, executions,
          "",    fmt::format("{}: error: {}\n{}", support::place(check.options.name, 0), message, note)};
}

Ending run_traced(Execution& execution, const Plan& plan) {
  execution.begin(true);
  execution.follow(plan, false);
  // An error can lie in a step that was never taken, such as one thread too many.
  if (Thread* const next = execution.is_running() ? next_thread(execution) : nullptr) {
    const Step step = execution.newest_step(*next);
    if (next->next_kind == EventKind::spawn) execution.apply(step);
    execution.outcome().abandon();
  }
  return execution.end();
}

ExploreResult report_failure(const Check& check, Execution& execution, const Progress& progress,
                             const std::optional<log::Weakening>& weakening) {
  const Failure found = *execution.failure();
  const Plan plan = shrink_failure(execution);
  if (run_traced(execution, plan) != Ending::failed || execution.failure()->verdict != found.verdict) {
    const std::string note = describe_carry_over(execution.memory().carry_over().first());
    if (found.verdict == Verdict::error) return error(check, progress.executions, found.message, note);
    return {
        {},
        found.verdict,
        false,
        progress.executions,
        "",
        fmt::format(
            "{}: {}: {}\nIt did not happen again with the same steps, so the body depends on state outside itself.\n{}",
            support::place(check.options.name, 0), title_of(found.verdict), support::place(found.message, 0), note)};
  }

  std::string report = fmt::format("{}: {}", support::place(check.options.name, 0), describe_conflict(execution));
  if (found.verdict != Verdict::error) report += describe_history(execution);
  report += describe_carry_over(execution.memory().carry_over().first_shared());
  report += fmt::format("The {} stopped here, after {}.", describe_search(check.options),
                        support::counted(progress.executions, "execution"));
  std::string path;
  try {
    path = save_schedule(check, execution, weakening);
    report += fmt::format(" Replay it with:\n  {}\n", replay_command(check, path));
  } catch (const std::system_error& problem) {
    report += fmt::format(" Its schedule was not saved: {}\n", problem.what());
  }
  return {{}, found.verdict, false, progress.executions, path, report};
}

}  // namespace

ExploreResult search(const Check& check, OrderSites* sites, const std::optional<log::Weakening>& weakening) {
  const ExploreOptions& options = check.options;
  const std::scoped_lock our_turn(turn);
  const Traps traps(true);
  Execution& execution = Execution::instance();
  if (sites != nullptr) sites->weaken(weakening);
  execution.prepare(subject_of(check, options.spurious_failures, sites));
  const Progress progress = run_search(execution, options);
  if (progress.stop == Stop::failure) return report_failure(check, execution, progress, weakening);
  const bool is_whole = options.shard->count == 1;
  if (is_whole && progress.executions == 0)
    return error(check, 0, "no execution ran to its end; " + describe_stop(progress, options, execution));
  if (progress.executions != 0 && !execution.memory().saw_instrumented_access()) {
    return error(check, progress.executions,
                 "no instrumented access was seen; build the body's source with ringside_add_check()");
  }
  return {{},
          Verdict::passed,
          progress.stop == Stop::exhausted && is_whole && !execution.loops().cut_a_long_loop(),
          progress.executions,
          "",
          fmt::format("{}: passed {}; {}, {}\n", support::place(options.name, 0),
                      support::counted(progress.executions, "execution"), describe_search(options),
                      describe_stop(progress, options, execution)) +
              describe_carry_over(execution.memory().carry_over().first_shared())};
}

ExploreResult replay(const Check& check, const std::string& path) {
  const std::scoped_lock our_turn(turn);
  const Traps traps(false);
  Execution& execution = Execution::instance();
  OrderSites sites;
  try {
    const log::ScheduleFile schedule = log::read_schedule(path);
    sites.weaken(schedule.weakening);
    execution.prepare(subject_of(check, schedule.spurious_failures, schedule.weakening ? &sites : nullptr));
    if (run_schedule(execution, schedule) != Ending::failed) {
      throw log::InputError(schedule.steps.empty() ? 0 : schedule.steps.back().line,
                            fmt::format("the schedule no longer fits the code: its steps end without the {}; search "
                                        "again to see whether that is mended",
                                        support::shown(schedule.verdict)));
    }
  } catch (const log::InputError& problem) {
    return {{},    Verdict::error,
            false, 0,
            "",    fmt::format("{}: {}\n", support::place(path, problem.line()), problem.what())};
  }
  return {{},
          execution.failure()->verdict,
          false,
          1,
          path,
          fmt::format("{}: {}{}Replayed from {}. Under gdb, `break ringside_failure` stops at the failure.\n",
                      support::place(check.options.name, 0), describe_conflict(execution), describe_history(execution),
                      support::place(path, 0))};
}

ExploreOptions::Shard shard_from(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::uint32_t index = log::to_number<std::uint16_t>(text.substr(0, slash)).value_or(0);
  const std::uint32_t count =
      slash == std::string_view::npos ? 0 : log::to_number<std::uint16_t>(text.substr(slash + 1)).value_or(0);
  if (index == 0 || index > count)
    throw std::invalid_argument(fmt::format("a shard is I/N with I from 1 to N, not {}", support::excerpt(text)));
  return {index, count};
}

ExploreOptions with_environment(ExploreOptions options) {
  options.shard = shard_from(options.shard ? fmt::format("{}/{}", options.shard->index, options.shard->count)
                                           : support::setting("RINGSIDE_SHARD", "1/1"));
  if (!options.seed) options.seed = log::to_number<std::uint64_t>(support::setting("RINGSIDE_SEED", "1"));
  if (!options.seed) throw std::invalid_argument("RINGSIDE_SEED must be a whole number");
  return options;
}

}  // namespace ringside::explorer
