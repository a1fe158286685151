#include "hunt/suites/test_hunt.hpp"

#include <filesystem>

#include "hunt/conclusion.hpp"
#include "hunt/search/runner.hpp"
#include "hunt/story/phrases.hpp"
#include "hunt/story/signature.hpp"

namespace ringside::hunt {

TestHunt::TestHunt(const Hunt& whole, const Suite& suite, TestIndex test, std::string schedule_path)
    : suite_(suite),
      test_(suite[test]),
      options_(whole.options),
      subject_(test_.subject),
      hunt_{options_, subject_, whole.input, whole.progress},
      result_{.name = test_.name, .reason = "the hunt ended before it came to this test"} {
  options_.command = test_.selecting_command;
  options_.output = std::move(schedule_path);
  options_.jobs = 1;
  options_.shard = {};
  if (!test_.is_disabled) return;
  result_.verdict = TestVerdict::skipped;
  result_.reason = "it is disabled";
  stage_ = Stage::done;
}

void TestHunt::refuse(const std::string& reason) {
  result_.verdict = TestVerdict::refused;
  result_.reason = reason;
  stage_ = Stage::done;
}

void TestHunt::run(const RunBatch& batch, const Budget& budget) {
  try {
    if (test_.serves_a_fixture()) {
      run_fixture_test();
    } else if (stage_ == Stage::confirming) {
      confirm(budget);
    } else {
      search(batch, budget);
    }
  } catch (const std::runtime_error& error) {
    refuse(error.what());
  }
  if (stage_ == Stage::done) search_.reset();
  // Later tests expect a fresh fixture.
  if (subject_.before_each_run) subject_.before_each_run();
}

void TestHunt::run_fixture_test() {
  const PlainRun run = run_test_plainly(test_);
  result_.runs = 1;
  result_.reason = "it sets up or cleans up a fixture, so it was run once and not hunted";
  stage_ = Stage::done;
  if (run.outcome.verdict == Verdict::passed) {
    result_.verdict = run.outcome.status == kSkippedStatus ? TestVerdict::skipped : TestVerdict::passed;
    return;
  }
  const RunResult as_run{.outcome = run.outcome, .output = run.output};
  result_.verdict = TestVerdict::failing;
  result_.failure = {
      .run = as_run,
      .saved = {.verdict = run.outcome.verdict, .message = message_of(as_run), .story = {headline_of(run.outcome)}},
      .run_number = 1};
}

void TestHunt::search(const RunBatch& batch, const Budget& budget) {
  if (budget.is_over(Budget::Phase::search)) return;
  if (!search_) search_ = std::make_unique<Search>(hunt_);
  const Budget own_budget(batch.most_seconds, false);
  const std::uint64_t most_runs = options_.runs.value_or(options_.seconds ? ~std::uint64_t{0} : kDefaultRuns);
  SearchLimits limits{.runs = std::min(batch.runs, most_runs), .budget = own_budget, .stops_when_nothing_is_new = true};
  if (batch.share_seconds) {
    limits.last_start = std::chrono::steady_clock::now() + std::chrono::duration_cast<std::chrono::nanoseconds>(
                                                               std::chrono::duration<double>(*batch.share_seconds));
  }
  const Campaign& campaign = search_->run(limits);
  result_.runs = campaign.runs;
  result_.orders = campaign.orders;
  result_.wanted_more_runs = false;
  if (campaign.failure) {
    // One failure must not use up the time of the tests that have had no run yet.
    judge(campaign, batch.share_seconds ? budget.shrinking_for(std::max(8 * *batch.share_seconds, 1.0)) : budget);
    if (batch.is_in_parallel && result_.failure && stage_ == Stage::done)
      stage_ = Stage::confirming, must_run_alone_ = true;
    return;
  }
  if (const std::optional<std::string> reason = why_no_verdict(options_, campaign)) {
    refuse(*reason);
    // A later batch may have enough time for a run.
    if (campaign.runs == 0) stage_ = Stage::searching;
    return;
  }
  const bool is_skipped = campaign.skipped_runs == campaign.runs;
  result_.verdict = is_skipped ? TestVerdict::skipped : TestVerdict::passed;
  result_.reason = is_skipped ? "it skipped itself" : "";
  result_.unseen = blind_spots(options_, campaign);
  result_.wanted_more_runs = !is_skipped && campaign.runs < campaign.useful_runs();
  if (!result_.wanted_more_runs || campaign.runs >= most_runs) stage_ = Stage::done;
}

void TestHunt::judge(const Campaign& campaign, const Budget& budget) {
  using enum Failure::Reproducibility;
  if (campaign.failure->outcome.verdict == Verdict::uncontrolled) return refuse(why_uncontrolled(*campaign.failure));
  ScheduleStore store(options_, test_.is_ctests ? test_.name : "");
  const Failure& failure = result_.failure.emplace(examine(hunt_, campaign, budget, store));
  result_.rerun_command = failure.path.empty() ? "" : rerun_command(failure.path, test_.selecting_command);
  result_.reason.clear();
  const bool has_never_passed =
      failure.reproducibility != flaky && failure.reproducibility != not_repeated && campaign.runs == 1;
  result_.verdict = has_never_passed ? TestVerdict::failing : TestVerdict::flaky;
  stage_ = Stage::done;
  const bool may_need_a_fresh_start =
      failure.reproducibility == in_every_run_since || failure.reproducibility == not_repeated;
  if (may_need_a_fresh_start && !test_.fixtures_required.empty() && !subject_.before_each_run) {
    subject_.before_each_run = [this] { renew_fixtures(suite_, test_); };
    start_again_alone();
  } else if (failure.reproducibility == in_every_run_since) {
    refuse("it passed, and then failed in every run, so it probably cannot be run twice without a clean-up");
  } else if (failure.passes_unhunted && failure.saved.verdict != Verdict::data_race) {
    refuse("it fails in every hunted run and passed a plain one, so the hunt may be the cause");
  }
}

void TestHunt::confirm(const Budget& budget) {
  stage_ = Stage::done;
  // With no time to hunt it again, the failure stands.
  if (budget.is_over(Budget::Phase::search)) return;
  try {
    const RunResult alone =
        Runner(subject_, hunt_.input, Runner::Output::kept, &budget).follow(result_.failure->saved.schedule);
    if (Signature(alone) != Signature(result_.failure->run)) start_again_alone();
  } catch (const Stopped&) {
    return;
  }
}

void TestHunt::start_again_alone() {
  if (std::error_code ignored; !result_.failure->path.empty()) std::filesystem::remove(result_.failure->path, ignored);
  result_ = {
      .name = test_.name,
      .reason = "it failed beside other tests or on a used fixture, and the hunt ended before it could run it alone"};
  search_ = nullptr;
  stage_ = Stage::searching;
  must_run_alone_ = true;
}

}  // namespace ringside::hunt
