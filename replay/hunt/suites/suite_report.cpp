#include "hunt/suites/suite_report.hpp"

#include <fstream>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hunt/conclusion.hpp"
#include "hunt/suites/causes.hpp"
#include "report/page/page_frame.hpp"
#include "support/output_file.hpp"
#include "support/terminal.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

using Group = std::vector<const TestResult*>;

constexpr std::size_t kMostRefusalsShown = 8;
constexpr std::size_t kMostNamesInALine = 3;

std::string names_in(const Group& group) {
  std::vector<std::string> names;
  for (const TestResult* const result : std::span(group).first(std::min(group.size(), kMostNamesInALine)))
    names.push_back(support::shown(result->name));
  return fmt::format("{}{}", fmt::join(names, ", "),
                     group.size() > names.size() ? fmt::format(" and {} more", group.size() - names.size()) : "");
}

void tell_cause(const Group& group, std::ostream& stream) {
  const TestResult& first = *group.front();
  stream << "  " << first.failure->saved.message << '\n';
  if (const std::string cause = cause_of(first.failure->saved); !cause.empty()) stream << "  when " << cause << '\n';
  if (first.failure->reproducibility == Failure::Reproducibility::not_repeated)
    stream << "  Its schedule did not bring it back.\n";
  for (const TestResult* const result : group) {
    for (const std::string& remark : result->failure->remarks) stream << "  " << remark << '\n';
    if (!result->rerun_command.empty()) stream << "  " << result->rerun_command << '\n';
  }
}

void tell_group(const Group& group, std::ostream& stream) {
  const bool is_flaky = group.front()->verdict == TestVerdict::flaky;
  stream << support::styled(is_flaky ? "FLAKY" : "FAILING", support::Style::bad, stream) << ' ' << names_in(group)
         << (group.size() > 1 ? ", for one cause\n" : "\n");
  tell_cause(group, stream);
}

void tell_refusals(std::span<const TestResult> results, std::ostream& stream) {
  std::vector<Group> groups;
  for (const TestResult& result : results) {
    if (result.verdict != TestVerdict::refused) continue;
    const auto same = std::ranges::find(groups, result.reason, [](const Group& group) { return group[0]->reason; });
    (same != groups.end() ? *same : groups.emplace_back()).push_back(&result);
  }
  for (const Group& group : std::span(groups).first(std::min(groups.size(), kMostRefusalsShown))) {
    const std::string& reason = group[0]->reason;
    stream << support::styled("REFUSED", support::Style::heading, stream) << ' ' << names_in(group) << "\n  "
           << reason.substr(0, reason.find('\n')) << '\n';
    if (!group[0]->rerun_command.empty()) stream << "  " << group[0]->rerun_command << '\n';
  }
  if (groups.size() > kMostRefusalsShown)
    stream << fmt::format("Others were refused for {}, which --json and --junit give.\n",
                          support::counted(groups.size() - kMostRefusalsShown, "more reason"));
}

std::string totals_of(const HuntOptions& options, std::span<const TestResult> results) {
  std::vector<std::string> counts;
  for (std::size_t verdict = 0; verdict < kTestVerdictNames.size(); ++verdict) {
    const std::ptrdiff_t count = std::ranges::count(results, static_cast<TestVerdict>(verdict), &TestResult::verdict);
    if (count != 0 || verdict == 0)
      counts.push_back(fmt::format("{} {}", fmt::group_digits(count), kTestVerdictNames[verdict]));
  }
  std::uint64_t runs = 0;
  for (const TestResult& result : results) runs += result.runs;
  return fmt::format("{}{}: {}; {}; seed {}", Budget::interruption() != 0 ? "interrupted; " : "",
                     support::counted(results.size(), "test"), fmt::join(counts, ", "), support::counted(runs, "run"),
                     options.seed);
}

/// The blind spots of the tests that passed, each with the number of tests that it applies to.
std::vector<std::string> unseen_in(std::span<const TestResult> results) {
  std::map<std::string, std::size_t> counts;
  for (const TestResult& result : results) {
    if (result.verdict != TestVerdict::passed) continue;
    for (const std::string& spot : result.unseen)
      ++counts[spot.starts_with("Run ") ? "The last run was cut off." : spot];
    if (result.wanted_more_runs) ++counts["New orders still came when the limit on runs or time was reached."];
  }
  std::vector<std::string> spots;
  spots.reserve(counts.size());
  for (const auto& [spot, count] : counts)
    spots.push_back(fmt::format("In {}: {}", support::counted(count, "test"), spot));
  return spots;
}

void write_members(const HuntOptions& options, std::span<const TestResult> results, support::JsonWriter& json) {
  json.member("seed", options.seed);
  json.member("interrupted", Budget::interruption() != 0);
  json.array("unseen", unseen_in(results), [&](const std::string& spot) { json.value(spot); });
  json.objects("tests", results, [&](const TestResult& result) {
    json.member("name", result.name);
    json.member("verdict", kTestVerdictNames[raw(result.verdict)]);
    json.member("runs", result.runs);
    json.member("orders", result.orders);
    if (!result.reason.empty()) json.member("reason", result.reason);
    if (!result.failure) return json.member("failure", std::optional<int>());
    json.key("failure").object([&] {
      json.member("cause", result.cause == 0 ? std::nullopt : std::optional(result.cause));
      json.member("rerun", result.rerun_command);
      write_failure_members(*result.failure, json);
    });
  });
}

bool holds_another_page(const std::filesystem::path& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line == "<title>Ringside</title>") return false;
  }
  return file.is_open();
}

}  // namespace

void write_finding(const TestResult& result, std::ostream& stream) {
  stream << fmt::format("found: {} is {}\n", support::shown(result.name), kTestVerdictNames[raw(result.verdict)]);
  tell_cause({&result}, stream);
}

void write_summary(const HuntOptions& options, std::span<const TestResult> results, std::ostream& stream) {
  // Flaky tests come last, since the end of the output is read first.
  std::map<std::pair<bool, std::size_t>, Group> by_cause;
  for (const TestResult& result : results) {
    if (result.has_failed()) by_cause[{result.verdict == TestVerdict::flaky, result.cause}].push_back(&result);
  }
  tell_refusals(results, stream);
  for (const auto& [cause, group] : by_cause) tell_group(group, stream);
  stream << totals_of(options, results) << '\n';
  for (const std::string& spot : unseen_in(results)) stream << "  " << spot << '\n';
}

void write_suite_json(const HuntOptions& options, std::span<const TestResult> results, std::ostream& output) {
  support::JsonWriter json(output);
  json.object([&] { write_members(options, results, json); });
  output << '\n';
}

std::optional<std::filesystem::path> write_index_page(const HuntOptions& options, std::span<const TestResult> results,
                                                      const std::filesystem::path& folder) {
  const bool has_a_story =
      std::ranges::any_of(results, [](const TestResult& result) { return result.failure.has_value(); });
  const std::string name =
      options.shard.count == 1 ? "index.html" : fmt::format("index-shard{}.html", options.shard.index);
  const std::filesystem::path path = folder / (holds_another_page(folder / name) ? "ringside-" + name : name);
  // An earlier hunt's page is overwritten even if nothing failed, so that it does not show failures that are gone.
  if (!std::filesystem::is_directory(folder) || (!has_a_story && !std::filesystem::exists(path))) return std::nullopt;
  support::write_file(path, [&](std::ostream& output) {
    report::write_page_around(fmt::format("{}", fmt::join(options.command, " ")), output,
                              [&](support::JsonWriter& json) {
                                json.member("totals", totals_of(options, results));
                                write_members(options, results, json);
                              });
  });
  return has_a_story ? std::optional(path) : std::nullopt;
}

void write_failure_page(const SavedRun& saved, std::string_view title, std::ostream& output) {
  report::write_page_around(title, output, [&](support::JsonWriter& json) {
    json.member("message", saved.message);
    json.member("preemptions", saved.schedule.preemptions());
    saved.story.write_members(json);
  });
}

}  // namespace ringside::hunt
