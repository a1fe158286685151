#include "hunt/suites/suite_hunt.hpp"

#include <filesystem>
#include <iostream>
#include <mutex>

#include <fmt/format.h>

#include "hunt/conclusion.hpp"
#include "hunt/suites/causes.hpp"
#include "hunt/suites/ctest.hpp"
#include "hunt/suites/frameworks.hpp"
#include "hunt/suites/junit.hpp"
#include "hunt/suites/suite_report.hpp"
#include "hunt/suites/test_hunt.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"
#include "support/progress_line.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kGrowthOfRounds = 8;

/// The test's name if that is safe in any file system. Otherwise a part of it, with a hash of the whole.
std::string file_stem_for(const std::string& name, std::set<std::string>& taken) {
  constexpr std::size_t kLongest = 100;
  std::string stem = name.substr(0, kLongest);
  const auto is_unsafe = [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '.' && letter != '-';
  };
  std::ranges::replace_if(stem, is_unsafe, '_');
  if (stem.empty() || stem[0] == '.' || stem[0] == '-') stem.insert(0, "_");
  std::uint64_t hash = 0;
  for (const unsigned char letter : name) hash = scramble(hash, letter);
  for (std::string candidate = stem == name ? stem : "";; hash = scramble(hash, 0)) {
    if (!candidate.empty() && taken.insert(candidate).second) return candidate;
    candidate = fmt::format("{}-{:06x}", stem, hash >> 40);
  }
}

class SuiteHunt {
 public:
  SuiteHunt(const HuntOptions& options, const Suite& suite, const fs::path& folder) : options_(options), suite_(suite) {
    std::set<std::string> stems;
    for (TestIndex test = 0; test < suite.size(); ++test) {
      const fs::path schedule = folder / (file_stem_for(suite[test].name, stems) + ".schedule");
      if (test % options.shard.count == options.shard.index - 1)
        hunts_.try_emplace(test, whole_, suite, test, schedule);
    }
  }

  std::vector<TestResult> run() && {
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    for (std::uint64_t runs = kGrowthOfRounds; run_round(runs); runs = std::min(runs * kGrowthOfRounds, ~0UL / 16)) {
      if (round_ != 1 || options_.runs || options_.seconds) continue;
      const std::chrono::duration<double> first_round = std::chrono::steady_clock::now() - start;
      budget_ = Budget(std::max(kDefaultSeconds, first_round.count()), false);
    }
    progress_line_.wipe();
    std::vector<TestResult> results;
    results.reserve(hunts_.size());
    for (const auto& [test, hunt] : hunts_) results.push_back(hunt.result());
    return results;
  }

 private:
  [[nodiscard]] std::set<TestIndex> wanting_more(bool alone) const {
    std::set<TestIndex> tests;
    for (const auto& [test, hunt] : hunts_) {
      if (hunt.wants_more() && hunt.must_run_alone() == alone) tests.insert(test);
    }
    return tests;
  }

  /// Returns whether there was anything to do.
  bool run_round(std::uint64_t runs) {
    tests_in_round_ = wanting_more(false).size() + wanting_more(true).size();
    if (tests_in_round_ == 0 || budget_.is_over(Budget::Phase::search)) return false;
    ++round_;
    tests_done_ = 0;
    for (const bool alone : {false, true}) {
      const std::set<TestIndex> tests = wanting_more(alone);
      const std::uint32_t jobs =
          alone ? 1 : static_cast<std::uint32_t>(std::min<std::size_t>(options_.jobs, tests.size()));
      run_in_order(suite_, tests, jobs,
                   {.run = [&](TestIndex test) { return run_batch(hunts_.at(test), runs, jobs); },
                    .refuse = [&](TestIndex test, const std::string& reason) { hunts_.at(test).refuse(reason); }});
    }
    return true;
  }

  RunBatch next_batch(std::uint64_t runs, std::uint32_t jobs) {
    const std::lock_guard lock(mutex_);
    RunBatch batch{.runs = runs, .is_in_parallel = jobs > 1};
    const std::optional<double> left = budget_.seconds_left();
    if (!left) return options_.runs ? batch : (batch.share_seconds = 1, batch);
    const double even_share =
        *left * jobs / static_cast<double>(tests_in_round_ - std::min(tests_done_, tests_in_round_ - 1));
    // Most of the time is saved for later rounds, when it is known which tests need it.
    batch.share_seconds = even_share / (round_ == 1 ? 4 : 2);
    batch.most_seconds = std::min(*left, std::max(8 * even_share, *left / 30));
    return batch;
  }

  bool run_batch(TestHunt& hunt, std::uint64_t runs, std::uint32_t jobs) {
    hunt.run(next_batch(runs, jobs), budget_);
    const TestResult& result = hunt.result();
    const std::lock_guard lock(mutex_);
    ++tests_done_;
    if (result.has_failed() && !hunt.wants_more()) {
      ++failures_;
      progress_line_.wipe();
      write_finding(result, std::cerr);
    }
    show_progress();
    return result.verdict == TestVerdict::passed || result.verdict == TestVerdict::skipped;
  }

  void show_progress() {
    if (!progress_line_.is_due()) return;
    progress_line_.show(fmt::format("hunting: round {}, {} of {} done; {} found", round_,
                                    fmt::group_digits(std::min(tests_done_, tests_in_round_)),
                                    support::counted(tests_in_round_, "test"), support::counted(failures_, "failure")));
  }

  const HuntOptions& options_;
  const Suite& suite_;
  Budget budget_{options_.seconds, true};
  const StandardInput input_{true, std::chrono::milliseconds(setting_of(options_).max_silence_ms)};
  const support::Progress progress_ = [this](std::string_view /*stage*/, std::uint64_t /*done*/,
                                             std::uint64_t /*total*/) {
    const std::lock_guard lock(mutex_);
    show_progress();
  };
  const Subject whole_command_{options_.command};
  const Hunt whole_{options_, whole_command_, input_, progress_};
  std::map<TestIndex, TestHunt> hunts_;

  std::mutex mutex_;
  support::ProgressLine progress_line_{support::ProgressLine::Where::also_in_logs};
  std::uint32_t round_ = 0;
  std::size_t tests_in_round_ = 0;
  std::size_t tests_done_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace

SuiteVerdict hunt_each_test(const HuntOptions& options) {
  const fs::path folder = options.output.empty() ? support::setting("RINGSIDE_FAILURES", "failures") : options.output;
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw std::invalid_argument(support::shown(folder.string()) + " is no folder; with --each, -o names one");
  if (!options.junit.empty()) require_room_for_junit(options.junit);
  const Suite suite = is_ctest(options.command) ? tests_of_ctest(options.command) : tests_of_program(options.command);
  if (suite.empty()) throw std::runtime_error("the command lists no test; check its folder and its filter");

  const InterruptionCatcher catcher;
  std::vector<TestResult> results = SuiteHunt(options, suite, folder).run();
  number_causes(results);
  std::ostream& screen = options.json ? std::cerr : std::cout;
  write_summary(options, results, screen);
  if (const std::optional<fs::path> page = write_index_page(options, results, folder))
    screen << "Each story is in " << support::shown(page->string()) << '\n';
  if (!options.junit.empty())
    support::write_file(options.junit, [&](std::ostream& output) { write_junit(options, results, output); });
  if (options.json) write_suite_json(options, results, std::cout);

  if (std::ranges::any_of(results, &TestResult::has_failed)) return SuiteVerdict::has_failures;
  end_if_interrupted();
  const bool has_refusals = std::ranges::count(results, TestVerdict::refused, &TestResult::verdict) != 0;
  return has_refusals ? SuiteVerdict::has_refusals : SuiteVerdict::passed;
}

}  // namespace ringside::hunt
