#include "generators/property.hpp"

#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "check/expectations.hpp"
#include "log/text/fields.hpp"
#include "log/text/reader.hpp"
#include "models/effort.hpp"
#include "models/prediction.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"
#include "support/shell.hpp"

namespace ringside::generators {
namespace {

std::string test_name() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  return fmt::format("{}.{}", test.test_suite_name(), test.name());
}

std::string save_fixture(const std::string& text, std::uint64_t seed) {
  const std::filesystem::path path = fixture_path();
  support::write_file(path, [&](std::ostream& output) {
    output << fmt::format("# {} failed with seed {}.\n", test_name(), seed) << text;
  });
  return fmt::format("\nThe shrunk case is saved. Replay it with:\n  {} replay {}\n", support::program_word("ringside"),
                     support::shell_word(path.string()));
}

}  // namespace

void Case::require_clean_replay(std::string log_text) {
  const std::string& text = fixture_.emplace(std::move(log_text));
  const log::LogFile file = log::parse_text_log(text);
  const check::Replay replay = check::replay(file);
  if (replay.failures.empty()) return;
  set_fixture(check::without_met_expectations(text, replay));
  RC_FAIL(replay.failures.front().message);
}

void Case::require_match_with_models(const models::Script& script) {
  models::Prediction prediction = models::predict(script);
  tags_.merge(prediction.phenomena);
  require_clean_replay(models::text_of(script) + prediction.expectations);
}

std::filesystem::path fixture_path() { return support::failure_path(test_name() + ".replay"); }

testing::AssertionResult holds(const PropertyOptions& options, const std::function<void(Case&)>& law) {
  rc::detail::TestParams params;
  params.seed = log::require_integer<std::uint64_t>(support::setting("RINGSIDE_SEED", "1"), "RINGSIDE_SEED", 0);
  params.maxSuccess = models::with_effort(options.cases);
  params.maxSize = options.max_size;
  // RapidCheck announces a random seed of its own, which nothing here uses, unless it is given one.
  setenv("RC_PARAMS", fmt::format("seed={}", params.seed).c_str(), 0);
  std::cout << fmt::format("seed {}, {} cases\n", params.seed, params.maxSuccess) << std::flush;

  std::map<std::string, int> tag_counts;
  // Shrinking moves only to cases that fail, so the last failure is the smallest.
  std::optional<std::string> last_failure;
  const auto run_case = [&] {
    Case example;
    try {
      law(example);
    } catch (...) {
      if (example.fixture()) last_failure = example.fixture();
      throw;
    }
    for (const std::string& tag : example.tags()) ++tag_counts[tag];
  };
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(run_case, rc::detail::TestMetadata{test_name(), test_name()}, params, silent);

  if (!result.is<rc::detail::SuccessResult>()) {
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    return testing::AssertionFailure() << report.str()
                                       << (last_failure ? save_fixture(*last_failure, params.seed) : "");
  }
  for (const auto& [tag, count] : tag_counts) std::cout << fmt::format("{:8}  {}\n", count, tag);
  for (const std::string& tag : options.required_tags) {
    if (!tag_counts.contains(tag)) return testing::AssertionFailure() << "no case was of the class \"" << tag << '"';
  }
  return testing::AssertionSuccess();
}

}  // namespace ringside::generators
