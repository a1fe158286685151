#include "explore/report/search_meter.hpp"

#include <cmath>

#include <fmt/format.h>

#include "explore/search/estimate.hpp"
#include "support/wording.hpp"

namespace ringside::explorer {
namespace {

std::string time_left(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return seconds < 48 * 3600 ? fmt::format("{:.0f} h", seconds / 3600) : roughly(seconds / (24 * 3600)) + " days";
}

}  // namespace

std::string roughly(double number) {
  if (number >= 1e12) return fmt::format("{:.2g}", number);
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(number)) - 1));
  return fmt::format("{}", fmt::group_digits(std::llround(std::round(number / unit) * unit)));
}

void SearchMeter::show(std::uint64_t executions) {
  constexpr std::size_t kWidest = 25'600;
  if (!line_.is_due()) return;
  const Seconds spent = std::chrono::steady_clock::now() - start_;
  if (share_ != 0 && spent >= next_estimate_ && width_ <= kWidest) {
    total_ = estimate_executions(execution_, width_);
    width_ *= 4;
    next_estimate_ = spent * 6;
  }
  std::string text = "exploring: " + support::counted(executions, "execution");
  if (const double done = static_cast<double>(executions); done != 0 && total_.value_or(0) * share_ > done)
    text += fmt::format(" of about {}, {} left", roughly(*total_ * share_),
                        time_left(spent.count() * (*total_ * share_ / done - 1)));
  line_.show(text);
}

}  // namespace ringside::explorer
