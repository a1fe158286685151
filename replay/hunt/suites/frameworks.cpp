#include "hunt/suites/frameworks.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "hunt/search/plain_run.hpp"
#include "launch/diagnosis.hpp"
#include "support/environment.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

constexpr std::chrono::seconds kLongestListing{120};

std::vector<std::string> lines_in(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// The command without the options that start with any of these.
CommandLine without_options(CommandLine command, std::initializer_list<std::string_view> starts) {
  std::erase_if(command, [&](const std::string& word) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
  });
  return command;
}

std::string with_backslashes(std::string_view name, std::string_view special) {
  std::string escaped;
  for (const char character : name) {
    if (special.find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

Test test_of(std::string name, CommandLine command, const CommandLine& selection, const PassRules& rules) {
  command.insert(command.end(), selection.begin(), selection.end());
  return {.name = std::move(name), .subject = {.command = command, .rules = rules}, .selecting_command = command};
}

Suite list_googletest(const CommandLine& command) {
  const PassRules rules{.skipping = {OutputPattern(R"(\[  SKIPPED \] [^ ]* 1 test|\[  SKIPPED \] 1 test)")},
                        .status_with_skipping = 0,
                        .no_test_ran = {OutputPattern(R"(\[==========\] [^ ]* ?0 tests from 0 test)")}};
  const CommandLine unfiltered = without_options(command, {"--gtest_filter="});
  const bool runs_disabled = without_options(command, {"--gtest_also_run_disabled_tests"}) != command ||
                             support::setting("GTEST_ALSO_RUN_DISABLED_TESTS", "0") != "0";
  Suite suite;
  std::string group;
  for (const std::string& line : lines_in(listing_by(command, {"--gtest_list_tests"}))) {
    const std::string entry = line.substr(0, line.find("  # "));
    if (!entry.starts_with("  ")) {
      if (entry.ends_with('.')) group = entry;
      continue;
    }
    if (group.empty()) continue;
    const std::string name = group + entry.substr(2);
    // A filter has no way to escape its separators, so they are matched by a wildcard.
    std::string filter = name;
    std::ranges::replace_if(filter, [](char letter) { return letter == ':' || letter == '-' || letter == '*'; }, '?');
    suite.push_back(test_of(name, unfiltered, {"--gtest_filter=" + filter}, rules));
    suite.back().is_disabled =
        !runs_disabled &&
        (name.starts_with("DISABLED_") || name.find(".DISABLED_") != name.npos || name.find("/DISABLED_") != name.npos);
  }
  return suite;
}

Suite list_catch2(const CommandLine& command) {
  constexpr int kStatusWhenAllAreSkipped = 4;
  const PassRules rules{.skipping = {OutputPattern("test cases: 1 \\| 1 skipped")},
                        .status_with_skipping = kStatusWhenAllAreSkipped,
                        .no_test_ran = {OutputPattern("No test cases matched")}};
  // Only Catch2 version 2 has --list-test-names-only.
  const bool is_version_2 = listing_by(command, {"--help"}).find("--list-test-names-only") != std::string::npos;
  const CommandLine listing =
      is_version_2 ? CommandLine{"--list-test-names-only"} : CommandLine{"--list-tests", "--verbosity", "quiet"};
  // An added filter narrows the command's own filter, unless that has comma-separated alternatives. Those are removed.
  CommandLine narrowable = command;
  const auto has_alternatives = [](const std::string& word) { return word[0] != '-' && word.find(',') != word.npos; };
  narrowable.erase(std::remove_if(narrowable.begin() + 1, narrowable.end(), has_alternatives), narrowable.end());
  // The program's other output looks like test names too. A listing that selects no test shows which lines to ignore.
  CommandLine listing_nothing = listing;
  listing_nothing.emplace_back("[no test has this tag]");
  const std::vector<std::string> other_output = lines_in(listing_by(narrowable, listing_nothing));
  Suite suite;
  for (std::string name : lines_in(listing_by(command, listing))) {
    if (name.empty() || std::ranges::count(other_output, name) != 0) continue;
    if (name.starts_with("\"#") && name.ends_with('"')) name = name.substr(1, name.size() - 2);
    const bool looks_special = name.starts_with('-') || name.starts_with("exclude:");
    suite.push_back(
        test_of(name, narrowable, {(looks_special ? "\\" : "") + with_backslashes(name, "\\,[]*~\"")}, rules));
  }
  return suite;
}

Suite list_doctest(const CommandLine& command) {
  const PassRules rules{.no_test_ran = {OutputPattern("\\[doctest\\][^\n]* test cases: +0 \\|")}};
  std::vector<std::string> names;
  bool is_in_list = false;
  for (const std::string& line : lines_in(listing_by(command, {"--dt-list-test-cases"}))) {
    const bool is_rule = line.size() > 70 && line.find_first_not_of('=') == std::string::npos;
    if (is_in_list && !is_rule) names.push_back(line);
    is_in_list ^= is_rule;
  }
  const CommandLine unfiltered =
      without_options(command, {"--test-case=", "-tc=", "--tc=", "--dt-test-case=", "-dt-tc=", "--dt-tc="});
  Suite suite;
  for (const std::string& name : names) {
    // A filter ignores case and cannot escape * or ?, and two tests may have the same name.
    // In those cases the test is selected by its number.
    const std::string pattern = with_backslashes(name, "\\[");
    const bool is_ambiguous = std::ranges::count_if(names, [&](const std::string& other) {
                                return fnmatch(pattern.c_str(), other.c_str(), FNM_CASEFOLD) == 0;
                              }) > 1;
    const std::size_t number = suite.size() + 1;
    suite.push_back(
        is_ambiguous
            ? test_of(name, command, {fmt::format("--dt-first={}", number), fmt::format("--dt-last={}", number)}, rules)
            : test_of(name, unfiltered, {"--dt-test-case=" + with_backslashes(name, "\\,")}, rules));
  }
  return suite;
}

struct Framework {
  std::string_view mark;  ///< The framework's namespace as mangled, which even a stripped program contains.
  Suite (*list)(const CommandLine& command);
};

// GoogleTest comes last, since the others are often used with its mocks.
constexpr std::array<Framework, 3> kFrameworks{
    {{"N7doctest", list_doctest}, {"N5Catch", list_catch2}, {"N7testing", list_googletest}}};

/// The first framework whose mark is in the file.
const Framework* framework_in(const std::string& path) {
  constexpr std::size_t kOverlap = 16;
  const Framework* found = kFrameworks.end();
  std::ifstream file(path, std::ios::binary);
  for (std::string block(1 << 20, '\0'); file.read(&block[kOverlap], std::ssize(block) - kOverlap).gcount() > 0;) {
    found = std::find_if(kFrameworks.begin(), found, [&](const Framework& framework) {
      return memmem(block.data(), block.size(), framework.mark.data(), framework.mark.size()) != nullptr;
    });
    std::copy(block.end() - kOverlap, block.end(), block.begin());
  }
  return found != kFrameworks.end() ? found : nullptr;
}

}  // namespace

std::string listing_by(CommandLine command, const CommandLine& more_words) {
  command.insert(command.end(), more_words.begin(), more_words.end());
  const PlainRun run =
      run_plainly({command}, StandardInput(false, {}), {.limit = kLongestListing, .drops_errors = true});
  if (run.outcome.verdict == Verdict::signal || run.outcome.verdict == Verdict::hang)
    throw std::runtime_error(fmt::format("{} crashed or hung while it listed its tests", support::shown(command[0])));
  return run.output;
}

Suite tests_of_program(const CommandLine& command) {
  // The program may come after a launcher, such as env or taskset.
  for (const std::string& word : command) {
    const std::string path = launch::path_of_program(word);
    if (!std::filesystem::is_regular_file(path) || access(path.c_str(), X_OK) != 0) continue;
    if (const Framework* const framework = framework_in(path)) return framework->list(command);
  }
  // A script that passes its arguments on shows the framework in its help.
  const std::string help = listing_by(command, {"--help"});
  if (help.find("--gtest_list_tests") != std::string::npos) return list_googletest(command);
  if (help.find("--list-test-cases") != std::string::npos) return list_doctest(command);
  if (help.find("--list-tests") != std::string::npos) return list_catch2(command);
  const bool exists = access(launch::path_of_program(command[0]).c_str(), X_OK) == 0;
  throw std::runtime_error(
      fmt::format("cannot list the tests of {}: {}", support::shown(command[0]),
                  exists ? "it is neither ctest nor a program of GoogleTest, Catch2 or doctest; hunt it without --each"
                         : "there is no such program"));
}

}  // namespace ringside::hunt
