#include "report/text/table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/terminal.hpp"

namespace ringside::report {
namespace {

std::size_t width_of(std::string_view text) {
  // Padding to a width that the text cannot exceed lets fmt do the measuring.
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace

std::string readable(Duration duration) {
  if (raw(duration) < 1000) return fmt::format("{} ns", raw(duration));
  double value = static_cast<double>(duration);
  for (const std::string_view unit : {"µs", "ms", "s"}) {
    value /= 1000;
    if (value < 999.5)
      return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : static_cast<int>(value < 99.95), unit);
  }
  return readable(raw(duration) / 1'000'000'000) + " s";
}

std::string readable(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

double percent(Duration part, Duration whole) noexcept {
  return whole == Duration{} ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

void write_heading(std::string_view heading, std::ostream& output) {
  output << '\n' << support::styled(heading, support::Style::heading, output) << '\n';
}

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::ranges::transform(columns_, std::back_inserter(rows_.emplace_back()), &Column::heading);
}

void Table::add_row(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

void Table::write(std::ostream& output) const {
  std::vector<std::string> lines(rows_.size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    std::size_t width = 0;
    for (std::size_t row = 1; row < rows_.size(); ++row) width = std::max(width, width_of(rows_[row][column]));
    if (width == 0) continue;
    width = std::max(width, width_of(columns_[column].heading));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::string& cell = rows_[row][column];
      lines[row] += columns_[column].align == Align::left ? fmt::format("  {:<{}}", cell, width)
                                                          : fmt::format("  {:>{}}", cell, width);
    }
  }
  for (const std::string& line : lines) output << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
}

}  // namespace ringside::report
