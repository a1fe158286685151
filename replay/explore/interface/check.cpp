#include "explore/interface/check.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "explore/remedy.hpp"
#include "explore/report/failure_report.hpp"
#include "explore/schedule.hpp"
#include "explore/search/shrink.hpp"
#include "explore/searcher.hpp"
#include "log/text/fields.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"
#include "support/shell.hpp"

namespace ringside::explorer {
namespace {

using Stop = Progress::Stop;

constexpr std::uint32_t kMostJobs = 256;

std::string keyword_of(Verdict verdict) {
  std::string keyword(title_of(verdict));
  std::ranges::replace_if(keyword, [](char character) { return character == ' ' || character == '-'; }, '_');
  return keyword;
}

/// The schedule's settings override the check's own.
Subject subject_of_replay(const Check& check, const log::ScheduleFile& schedule, OrderSites& sites) {
  sites.change(schedule.weakening);
  Subject subject = subject_of(check, schedule.weakening ? &sites : nullptr);
  subject.spurious_failures = schedule.spurious_failures;
  subject.fresh_globals = schedule.fresh_globals;
  subject.reuse_addresses = schedule.reuse_addresses;
  subject.fails_on_leak = schedule.verdict == keyword_of(Verdict::leak);
  subject.is_exhaustive = false;
  subject.is_replay = true;
  subject.schedule_version = schedule.version;
  subject.timeouts_only_when_stuck = schedule.timeouts_only_when_stuck;
  if (schedule.verdict != keyword_of(Verdict::error) || schedule.version < 3) subject.trusted_calls = {"*"};
  subject.reused_sizes = schedule.reused_sizes;
  subject.assembly.volatile_is_atomic = schedule.volatile_is_atomic;
  for (const auto& [address, size] : schedule.wide_atomics)
    subject.assembly.wide_atomics.push_back({address, address + size});
  subject.readers = schedule.readers;
  subject.racy_sites = racy_sites_from(schedule.racy_sites);
  return subject;
}

log::ScheduleFile schedule_of(const Check& check, Execution& execution,
                              const std::optional<log::Weakening>& weakening) {
  const Subject subject = execution.learned_subject();
  log::ScheduleFile schedule{.check = check.options.name,
                             .verdict = keyword_of(execution.failure()->verdict),
                             .spurious_failures = subject.spurious_failures,
                             .weakening = weakening,
                             .steps = steps_of(execution),
                             .explanation = describe_conflict(execution),
                             .fresh_globals = subject.fresh_globals,
                             .reuse_addresses = subject.reuse_addresses,
                             .racy_sites = racy_sites_of(subject.racy_sites),
                             .readers = subject.readers,
                             .reused_sizes = subject.reused_sizes,
                             .timeouts_only_when_stuck = subject.timeouts_only_when_stuck,
                             .volatile_is_atomic = subject.assembly.volatile_is_atomic};
  for (const Range atomic : subject.assembly.wide_atomics)
    schedule.wide_atomics.push_back({atomic.begin, static_cast<std::uint8_t>(atomic.size())});
  if (check.referee != nullptr) check.referee->add_scenario_to(schedule);
  return schedule;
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

std::string save_schedule(const Check& check, const log::ScheduleFile& schedule) {
  const std::optional<log::Weakening>& weakening = schedule.weakening;
  std::string name = check.options.name;
  if (weakening) name += fmt::format("-{}-{}-{}", weakening->location, weakening->operation, weakening->to);
  if (check.options.shard->count != 1) name += fmt::format("-shard{}", check.options.shard->index);
  std::ranges::replace_if(
      name,
      [](unsigned char character) { return std::isalnum(character) == 0 && character != '.' && character != '_'; },
      '-');
  const std::filesystem::path path = support::failure_path(name.substr(0, 200) + ".schedule");
  support::write_file(path, [&](std::ostream& output) { log::write_schedule(schedule, schedule.explanation, output); });
  return path.string();
}

std::string describe_put_back(const OutsideMemory& outside) {
  if (!outside.first_put_back()) return {};
  return fmt::format("Note: {} was put back after each execution, since what one left there changed the next.\n",
                     name_of_outside_variable(*outside.first_put_back()));
}

ExploreResult report_failure(const Check& check, Execution& execution, const Searcher& searcher,
                             const Progress& progress, const std::optional<log::Weakening>& weakening) {
  const Failure found = *execution.failure();
  const std::vector<std::string> warnings = searcher.warnings();
  const OutsideMemory& outside = execution.memory().outside();
  const Plan plan = shrink_failure(execution);
  if (run_traced(execution, plan) != Ending::failed || execution.failure()->verdict != found.verdict) {
    const std::string note = describe_carry_over(outside.first_carried_over()) + describe_warnings(warnings);
    if (found.verdict == Verdict::error) return error(check, progress.executions, found.message, note);
    return {
        {},
        found.verdict,
        false,
        progress.executions,
        "",
        fmt::format(
            "{}: {}: {}\nIt did not happen again with the same steps, so the body depends on state outside itself.\n{}",
            support::place(check.options.name, 0), title_of(found.verdict), support::place(found.message, 0), note),
        warnings};
  }

  log::ScheduleFile schedule = schedule_of(check, execution, weakening);
  std::string report = fmt::format("{}: {}", support::place(check.options.name, 0), schedule.explanation);
  if (found.verdict != Verdict::error) report += describe_history(execution);
  const std::string note =
      describe_carry_over(found.verdict == Verdict::error ? outside.first_carried_over() : outside.first_shared());
  schedule.explanation += describe_steps_before_accesses(*execution.failure());
  const std::string remedy = found.verdict == Verdict::error || weakening
                                 ? ""
                                 : find_remedy(execution, execution.learned_subject(), check.options, schedule);
  schedule.explanation += remedy;
  report += remedy + note + describe_warnings(warnings);
  report += !check.how_found.empty() ? check.how_found
                                     : fmt::format("The {} stopped here, after {}.", searcher.describe_search(),
                                                   support::counted(progress.executions, "execution"));
  std::string path;
  try {
    path = save_schedule(check, schedule);
    report += fmt::format(" Replay it with:\n  {}\n", replay_command(check, path));
  } catch (const std::system_error& problem) {
    report += fmt::format(" Its schedule was not saved: {}\n", problem.what());
  }
  return {{}, found.verdict, false, progress.executions, path, report, warnings};
}

}  // namespace

ExploreResult error(const Check& check, std::uint64_t executions, const std::string& message, const std::string& note) {
  return {{},    Verdict::error,
          false, executions,
          "",    fmt::format("{}: error: {}\n{}", support::place(check.options.name, 0), message, note)};
}

ExploreResult bad_schedule(const std::string& path, const log::InputError& problem) {
  return {
      {}, Verdict::error, false, 0, "", fmt::format("{}: {}\n", support::place(path, problem.line()), problem.what())};
}

std::string describe_warnings(const std::vector<std::string>& warnings) {
  constexpr std::size_t kMostShown = 12;
  std::string text;
  for (const std::string& warning : std::span(warnings).first(std::min(warnings.size(), kMostShown)))
    text += "Warning: " + warning + '\n';
  if (warnings.size() > kMostShown)
    text += fmt::format("And {} more, which warnings() gives.\n", warnings.size() - kMostShown);
  return text;
}

ExploreResult search(const Check& check, OrderSites* sites, const std::optional<log::Weakening>& weakening) {
  const ExplorerLock lock(true);
  Execution& execution = Execution::instance();
  if (sites != nullptr) sites->change(weakening);
  Searcher searcher(execution, subject_of(check, sites), check.options);
  const Progress progress = searcher.run();
  if (progress.stop == Stop::failure) return report_failure(check, execution, searcher, progress, weakening);
  if (searcher.is_whole() && progress.executions == 0) {
    return error(check, 0,
                 progress.stop == Stop::exhausted ? "no execution ran to its end, as when an assumption never holds"
                                                  : "no execution ran to its end; " + searcher.describe_stop(progress));
  }
  if (progress.executions != 0 && !execution.memory().saw_instrumented_access()) {
    return error(check, progress.executions,
                 "no instrumented access was seen; build the body's source with ringside_add_check()");
  }
  const std::vector<std::string> warnings = searcher.warnings();
  return {{},
          Verdict::passed,
          progress.stop == Stop::exhausted && searcher.is_whole() && !searcher.is_bounded() &&
              !execution.loops().cut_a_long_loop(),
          progress.executions,
          "",
          fmt::format("{}: passed {}; {}, {}\n", support::place(check.options.name, 0),
                      support::counted(progress.executions, "execution"), searcher.describe_search(),
                      searcher.describe_stop(progress)) +
              searcher.describe_effort(progress) + describe_put_back(execution.memory().outside()) +
              describe_carry_over(execution.memory().outside().first_shared()) + describe_warnings(warnings),
          warnings};
}

ExploreResult replay(const Check& check, const std::string& path) {
  const ExplorerLock lock(false);
  Execution& execution = Execution::instance();
  OrderSites sites;
  try {
    const log::ScheduleFile schedule = log::read_schedule(path);
    execution.prepare(subject_of_replay(check, schedule, sites));
    if (run_schedule(execution, schedule, true) != Ending::failed) {
      throw log::InputError(schedule.steps.empty() ? 0 : schedule.steps.back().line,
                            fmt::format("the schedule no longer fits the code: its steps end without the {}; search "
                                        "again to see whether that is mended",
                                        support::shown(schedule.verdict)));
    }
  } catch (const log::InputError& problem) {
    return bad_schedule(path, problem);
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
  if (!options.jobs) options.jobs = log::to_number<std::uint32_t>(support::setting("RINGSIDE_JOBS", "1"));
  if (options.jobs.value_or(0) == 0 || *options.jobs > kMostJobs)
    throw std::invalid_argument(fmt::format("jobs and RINGSIDE_JOBS must be from 1 to {}", kMostJobs));
  if (!options.seed) throw std::invalid_argument("RINGSIDE_SEED must be a whole number");
  return options;
}

}  // namespace ringside::explorer
