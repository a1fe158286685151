// The hunt of one test in a suite. It runs in batches, so that the suite can share its time among the tests.
#pragma once

#include <memory>

#include "hunt/suites/test_order.hpp"
#include "hunt/suites/test_result.hpp"

namespace ringside::hunt {

struct RunBatch {
  std::uint64_t runs = 0;               ///< The test's total number of runs by the end of the batch.
  std::optional<double> share_seconds;  ///< No run is started after this long.
  std::optional<double> most_seconds;   ///< A run is cut off after this long.
  bool is_in_parallel = false;          ///< Other tests may be running.
};

class TestHunt {
 public:
  /// `whole` is the hunt of the whole suite. A failure is saved at `schedule_path`.
  TestHunt(const Hunt& whole, const Suite& suite, TestIndex test, std::string schedule_path);

  /// A failure is examined within the suite's budget.
  void run(const RunBatch& batch, const Budget& budget);
  void refuse(const std::string& reason);

  [[nodiscard]] bool wants_more() const noexcept { return stage_ != Stage::done; }
  /// True if the test failed while other tests ran, since they may have interfered,
  /// or if it needs a fresh fixture per run.
  [[nodiscard]] bool must_run_alone() const noexcept { return must_run_alone_; }
  [[nodiscard]] const TestResult& result() const noexcept { return result_; }

 private:
  enum class Stage : std::uint8_t { searching, confirming, done };

  void run_fixture_test();
  void search(const RunBatch& batch, const Budget& budget);
  void judge(const Campaign& campaign, const Budget& budget);
  void confirm(const Budget& budget);
  void start_again_alone();

  const Suite& suite_;
  const Test& test_;
  HuntOptions options_;
  Subject subject_;
  Hunt hunt_;
  std::unique_ptr<Search> search_;
  Stage stage_ = Stage::searching;
  bool must_run_alone_ = false;
  TestResult result_;
};

}  // namespace ringside::hunt
