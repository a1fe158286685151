#include "log/text/reader.hpp"

#include <algorithm>
#include <sstream>

#include "log/text/parser.hpp"

namespace ringside::log {
namespace {

bool is_header(Fields fields) {
  return fields.size() == 2 && is_keyword(fields[0].text, "ringside") && to_number<double>(fields[1].text);
}

bool has_statement_shape(Fields fields) {
  if (fields.size() < 2) return false;
  const std::optional<Keyword> keyword = find_keyword<Keyword>(fields[0].text, kKeywords);
  if (keyword == Keyword::lock) {
    return std::ranges::any_of(fields.subspan(2), [](const Field& field) {
      return is_keyword(field.text, "mutex") || is_keyword(field.text, "shared") ||
             is_keyword(field.text, "late-release");
    });
  }
  if (keyword && keyword < Keyword::stack) return to_number<double>(fields[1].text).has_value();
  return fields.size() > 2 && to_number<double>(fields[0].text) &&
         (find_keyword<EventKind>(fields[2].text, kEventVerbs) || find_keyword<RingVerb>(fields[2].text, kRingVerbs));
}

struct Opening {
  bool is_log = false;
  LineNumber title_lines = 0;  ///< The lines above the header, when it is the first statement.
};

Opening read_opening(std::string_view head) {
  constexpr int kMostTitleLines = 3;
  FieldSplitter splitter;
  int title_lines = 0;
  bool has_timed_line = false;
  for (LineNumber number = 1; !head.empty() && title_lines <= kMostTitleLines; ++number) {
    const std::string_view text = head.substr(0, head.find('\n'));
    head.remove_prefix(std::min(text.size() + 1, head.size()));
    try {
      const Fields fields = splitter.split_copy(text.substr(0, text.find('\r')), number);
      // A task in a perf trace can be named like a keyword, but no statement has a column such as `[002]`.
      const auto is_cpu_column = [](const Field& field) {
        return !field.quoted && field.text.starts_with('[') && field.text.ends_with(']');
      };
      if (fields.size() > 4 && std::ranges::any_of(fields.subspan(2), is_cpu_column) &&
          !to_number<double>(fields[0].text))
        return {};
      if (has_statement_shape(fields)) return {true, is_header(fields) && !has_timed_line ? number - 1 : 0};
      // An `expect` line above the header is a statement, not a title: a fixture may expect its header to be refused.
      if (!fields.empty() && is_keyword(fields[0].text, "expect")) return {title_lines == 0, 0};
      // A line that starts with a time is not skipped as a title, because it may be a mistyped event.
      has_timed_line |= fields.size() >= 3 && to_number<std::int64_t>(fields[0].text).has_value();
      if (!fields.empty()) ++title_lines;
    } catch (const InputError&) {
      ++title_lines;
    }
  }
  return {};
}

}  // namespace

bool looks_like_text_log(std::string_view head) { return read_opening(head).is_log; }

LogFile read_text_log(LineReader& lines) {
  const LineNumber title_lines = read_opening(lines.head()).title_lines;
  LogFile file;
  TextParser parser(file);
  FieldSplitter splitter;
  bool has_statement = false;
  try {
    lines.for_each([&](std::span<char> line) {
      if (lines.line() <= title_lines) return;
      const Fields fields = splitter.split(line, lines.line());
      if (fields.empty()) return;
      parser.read(fields, lines.line());
      has_statement = true;
    });
  } catch (const InputError& error) {
    if (!file.script.refusal) throw;
    LogFile refused;
    refused.script.refusal = {file.script.refusal->line, file.script.refusal->expected_cause, error.what()};
    return refused;
  }
  if (!has_statement) throw InputError(1, "the log is empty; it starts with the line `ringside 1`");
  return file;
}

LogFile parse_text_log(std::string_view text) {
  std::istringstream input{std::string(text)};
  LineReader lines(input);
  return read_text_log(lines);
}

void add_statements(std::string_view text, LogFile& file) {
  const LineNumber last_event = file.trace.events.empty() ? 0 : file.trace.events.back().line;
  std::istringstream input{std::string(text)};
  LineReader lines(input);
  TextParser parser(file);
  FieldSplitter splitter;
  while (const std::optional<std::span<char>> line = lines.next()) {
    const LineNumber number = last_event + lines.line();
    if (const Fields fields = splitter.split(*line, number); !fields.empty()) parser.read(fields, number);
  }
}

}  // namespace ringside::log
