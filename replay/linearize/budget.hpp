// What a check may spend. With no bound given it is an amount of Execution::work(), so that the answer is the same on
// every machine that is not much slower.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include <ringside/explore.hpp>

namespace ringside::linearize {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

/// Each `share` is a part of the whole, from 0 to 1.
class Budget {
 public:
  explicit Budget(const ExploreOptions& options) : time_(options.max_time), executions_(options.max_executions) {
    if (time_) work_ = time_->count() * kWorkOfASecond;
    if (executions_) {
      const double work = static_cast<double>(*executions_) * kWorkOfAnExecution;
      work_ = time_ ? std::min(work_, work) : work;
    }
    work_ = std::clamp(work_, kWorkOfASecond, 1e15);
  }

  /// With a bound on time or executions, this does not end the check, and only sets the effort for each scenario.
  [[nodiscard]] std::uint64_t work(double share) const { return static_cast<std::uint64_t>(work_ * share); }
  [[nodiscard]] bool is_work_spent(std::uint64_t spent, double share) const {
    return !time_ && !executions_ && spent >= work(share);
  }

  [[nodiscard]] std::uint64_t executions(double share) const {
    const std::uint64_t all = std::min(executions_.value_or(UINT64_MAX), UINT64_MAX / 2);
    return all - static_cast<std::uint64_t>(static_cast<double>(all) * (1 - share));
  }

  [[nodiscard]] Deadline deadline(double share) const {
    if (executions_ && !time_) return std::nullopt;
    const Seconds length = std::min(time_.value_or(kDefaultTimeLimit), Seconds{1e9});
    return start_ + std::chrono::ceil<std::chrono::nanoseconds>(length * share);
  }

 private:
  using Seconds = std::chrono::duration<double>;

  static constexpr double kWorkOfASecond = 30'000'000;
  static constexpr double kWorkOfAnExecution = 1000;
  static constexpr Seconds kDefaultTimeLimit{10};

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<Seconds> time_;
  std::optional<std::uint64_t> executions_;
  double work_ = 4 * kWorkOfASecond;
};

}  // namespace ringside::linearize
