#include "cli/filter.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/time_order.hpp"
#include "log/text/fields.hpp"
#include "report/text/table.hpp"

namespace ringside::cli {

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

std::string Filter::options() const {
  std::string text;
  for (const std::string& lock : locks) text += " --lock " + lock;
  for (const std::string& thread : threads) text += " --thread " + thread;
  return text + (from.empty() ? "" : " --from " + from) + (to.empty() ? "" : " --to " + to);
}

log::LogFile Filter::load(const Input& input, const support::Progress& progress) const {
  if (from.empty() && to.empty()) return input.load(progress);
  log::Range range{.needs_all_names = !locks.empty() || !threads.empty()};
  if (!from.empty()) range.from = duration_in(from);
  if (!to.empty()) range.to = duration_in(to);
  try {
    log::LogFile file = input.load(progress, range);
    file.script.expectations.clear();  // They are about the whole trace.
    if (file.trace.window) return file;
    log::RangeCutter cutter(range);
    analysis::TimeOrder(file.trace).for_each(log::Kinds::all(), [&](const log::Event& event, EventIndex) {
      cutter.add(event);
    });
    std::move(cutter).finish(file.trace);
    return file;
  } catch (const log::EmptyRange& empty) {
    throw log::InputError(
        0, fmt::format("the range of time is empty; the log lasts {}", report::readable(empty.log_length)));
  }
}

}  // namespace ringside::cli
