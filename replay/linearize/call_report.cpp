#include "linearize/call_report.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ringside::linearize {
namespace {

using Column = std::vector<std::string>;

std::string side_by_side(const std::vector<Column>& columns) {
  Column lines(std::ranges::max(columns, {}, &Column::size).size());
  for (const Column& column : columns) {
    if (column.empty()) continue;
    const std::size_t width = std::ranges::max(column, {}, &std::string::size).size();
    for (std::size_t row = 0; row < lines.size(); ++row)
      lines[row] +=
          fmt::format("{}{:<{}}", lines[row].empty() ? "  " : " | ", row < column.size() ? column[row] : "", width);
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

/// Lists which calls return before calls of other threads begin, leaving out what follows by transitivity.
std::string describe_synchronisation(const Scenario& scenario, const History& history,
                                     std::span<const ShownCall> shown) {
  std::string text;
  for (std::size_t later = 0; later < shown.size(); ++later) {
    if (shown[later].text.empty() || !scenario.calls[later].is_concurrent()) continue;
    CallSet direct = history.predecessors[later];
    for (const CallId earlier : history.returned) {
      if (history.predecessors[later][earlier]) direct &= ~history.predecessors[earlier];
    }
    for (const CallId earlier : history.returned) {
      const Call& call = scenario.calls[earlier];
      if (!direct[earlier] || !call.is_concurrent() || call.part == scenario.calls[later].part) continue;
      text += fmt::format("Thread {} returns from {} before thread {} calls {}.\n", shown[earlier].thread,
                          shown[earlier].text, shown[later].thread, shown[later].text);
    }
  }
  return text;
}

}  // namespace

std::string describe_columns(const Scenario& scenario, const History& history, std::span<const ShownCall> shown) {
  std::vector<Column> columns(scenario.thread_count() + 1);
  // The threads' rows lie below the calls before them, and above the calls after.
  std::size_t first_row = 1;
  std::size_t rows = 1;
  for (std::size_t place = 0; place < shown.size(); ++place) {
    const Call& call = scenario.calls[place];
    const bool has_begun = !shown[place].text.empty();
    Column& column = columns[call.is_concurrent() ? call.part : 0];
    if (column.empty())
      column.push_back(fmt::format("thread {}", has_begun || !call.is_concurrent() ? shown[place].thread : call.part));
    column.resize(std::max(column.size(), call.part == kAfter ? rows : first_row));
    column.push_back(has_begun ? shown[place].text : call.text() + ", not begun");
    rows = std::max(rows, column.size());
    if (call.part == kBefore) first_row = rows;
  }
  return "Calls:\n" + side_by_side(columns) + describe_synchronisation(scenario, history, shown);
}

std::string describe_dead_end(const Scenario& scenario, const DeadEnd& dead_end, const Prediction* prediction,
                              std::span<const ShownCall> shown) {
  if (prediction == nullptr) return {};
  std::vector<std::string> order;
  order.reserve(dead_end.order.size());
  for (const CallId call : dead_end.order) order.push_back(shown[call].text);
  std::string outcome = prediction->kind == Prediction::Kind::blocks ? "waits" : "throws";
  if (prediction->kind == Prediction::Kind::returns)
    outcome = prediction->result ? "gives " + printable_code(prediction->result->text()) : "returns";
  constexpr std::size_t kMostShown = 12;
  if (order.size() > kMostShown) order.erase(order.begin(), order.end() - kMostShown)[0] = "...";
  return fmt::format("{} the model's {} {}.\n",
                     order.empty()
                         ? "At the start,"
                         : fmt::format("The order that gets furthest is {}; but then", fmt::join(order, ", ")),
                     scenario.calls[dead_end.mismatch].text(), outcome);
}

}  // namespace ringside::linearize
