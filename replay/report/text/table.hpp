// Numbers and tables for people to read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <ringside/types.hpp>

#include "log/text/fields.hpp"

namespace ringside::report {

/// Three significant digits in the unit that suits, such as "1.25 ms".
std::string readable(Duration duration);
/// Such as "12,000".
std::string readable(std::uint64_t count);
/// Zero when `whole` is zero.
double percent(Duration part, Duration whole) noexcept;
using support::counted;

/// After a blank line, and in bold on a terminal.
void write_heading(std::string_view heading, std::ostream& output);

class Table {
 public:
  enum class Align : std::uint8_t { left, right };
  struct Column {
    std::string heading;
    Align align = Align::right;
  };

  explicit Table(std::vector<Column> columns);
  void add_row(std::vector<std::string> cells);
  /// Leaves out the columns that are empty in every row.
  void write(std::ostream& output) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace ringside::report
