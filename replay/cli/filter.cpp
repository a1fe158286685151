#include "cli/filter.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/time_order.hpp"
#include "analysis/window.hpp"
#include "log/text/fields.hpp"
#include "report/text/table.hpp"

namespace ringside::cli {
namespace {

Duration duration_in(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  for (const auto& [unit, scale] : {Unit{"ns", 1}, Unit{"us", 1e3}, Unit{"µs", 1e3}, Unit{"ms", 1e6}, Unit{"s", 1e9}}) {
    if (!log::lower_case(text).ends_with(unit)) continue;
    const std::string_view digits = text.substr(0, text.size() - unit.size());
    const double number = log::to_number<double>(digits.substr(0, digits.find_last_not_of(' ') + 1)).value_or(-1);
    if (number >= 0) return static_cast<Duration>(std::llround(std::min(number * scale, 9e18)));
  }
  throw std::invalid_argument(
      fmt::format("a time is a number and a unit (ns, us, ms or s), such as 1.5s, not {}", support::excerpt(text)));
}

}  // namespace

std::string Filter::options() const {
  std::string text;
  for (const std::string& lock : locks) text += " --lock " + lock;
  for (const std::string& thread : threads) text += " --thread " + thread;
  return text + (from.empty() ? "" : " --from " + from) + (to.empty() ? "" : " --to " + to);
}

analysis::Selection Filter::apply_to(log::LogFile& file) const {
  log::Log& log = file.trace;
  if (!from.empty() || !to.empty()) {
    const analysis::TimeOrder order(log);
    const Duration length = elapsed(order.first_time(), order.last_time());
    const Duration start = from.empty() ? Duration{} : duration_in(from);
    const Duration end = to.empty() ? length : std::min(length, duration_in(to));
    if (start > end)
      throw log::InputError(0, fmt::format("the range of time is empty; the log lasts {}", report::readable(length)));
    const auto at = [&](Duration offset) {
      return static_cast<Time>(static_cast<std::uint64_t>(order.first_time()) + raw(offset));
    };
    analysis::keep_between(log, at(start), at(end));
    file.script.expectations.clear();  // They are about the whole trace.
  }
  return {log, locks, threads};
}

}  // namespace ringside::cli
