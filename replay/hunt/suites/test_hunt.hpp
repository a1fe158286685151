// The hunt of one test in a suite. It goes in stints, so that the suite can share out its time.
#pragma once

#include <memory>

#include "hunt/suites/test_order.hpp"
#include "hunt/suites/test_result.hpp"

namespace ringside::hunt {

struct RunBatch {
  std::uint64_t runs = 0;               ///< In all, by its end.
  std::optional<double> share_seconds;  ///< No run is started after this long.
  std::optional<double> most_seconds;   ///< A run is cut off after this long.
  bool is_in_parallel = false;          ///< Other tests may be running.
};

class TestHunt {
 public:
  /// `whole` is the hunt of the suite. `schedule_path` is where a failure goes.
  TestHunt(const Hunt& whole, const Suite& suite, TestIndex test, std::string schedule_path);

  /// A failure is examined within the suite's budget.
  void run(const RunBatch& batch, const Budget& budget);
  void refuse(const std::string& reason);

  [[nodiscard]] bool wants_more() const noexcept { return stage_ != Stage::done; }
  /// It has failed while other tests ran, which may have got in its way. Or it must not share its fixture.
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
