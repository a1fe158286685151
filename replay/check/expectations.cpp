#include "check/expectations.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/statements.hpp"
#include "log/text/fields.hpp"
#include "log/text/line_reader.hpp"
#include "log/text/writer.hpp"

namespace ringside::check {
namespace {

using log::Figure;
using log::Statement;
using Subject = std::vector<std::string>;

/// A replay's results, looked up by the subject of an expectation.
class Actuals {
 public:
  explicit Actuals(const Replay& replay) : replay_(replay), statements_(statements_of(replay)) {
    for (const Statement& statement : statements_) index_[statement.subject] = &statement;
  }

  [[nodiscard]] const std::vector<Statement>& statements() const noexcept { return statements_; }
  [[nodiscard]] std::optional<Statement> about(const Subject& subject) const {
    const auto found = index_.find(subject);
    return found == index_.end() ? answer_query(replay_.analysis, subject) : *found->second;
  }

 private:
  const Replay& replay_;
  std::vector<Statement> statements_;
  std::map<Subject, const Statement*> index_;
};

// A very long list is stored as a checksum. FNV-1a, because std::hash may change with the library.
std::string digest_if_long(const std::string& value) {
  constexpr std::size_t kLongestSpelledOut = 2000;
  if (value.size() <= kLongestSpelledOut) return value;
  std::uint64_t checksum = 0xCBF2'9CE4'8422'2325;
  for (const char byte : value) checksum = (checksum ^ static_cast<unsigned char>(byte)) * 0x100'0000'01B3;
  return fmt::format("checksum:{:016x}", checksum);
}

std::string expectation_line(Statement statement) {
  for (Figure& figure : statement.figures) figure.value = digest_if_long(figure.value);
  return log::to_text(statement);
}

/// A long list is shown from the item where it departs from the other.
std::string shown_against(std::string_view value, std::string_view other) {
  constexpr std::size_t kLongestShown = 120;
  if (std::max(value.size(), other.size()) <= kLongestShown) return support::shown(value);
  const std::size_t item = std::string_view(value.begin(), std::ranges::mismatch(value, other).in1).rfind(',') + 1;
  return (item == 0 ? "" : "...") + support::shown(value.substr(item, kLongestShown)) +
         (value.size() > item + kLongestShown ? "..." : "");
}

bool same_value(const Figure& expected, const Figure& actual) {
  constexpr std::array<std::string_view, 5> kKeysWithNames{"thread", "samples", "marks", "sites", "cycle"};
  const bool holds_names = log::find_keyword<int>(actual.key, kKeysWithNames).has_value();
  if (expected.value == digest_if_long(actual.value)) return true;
  return holds_names ? expected.value == actual.value
                     : log::lower_case(expected.value) == log::lower_case(actual.value);
}

void compare(const Statement& expected, const std::optional<Statement>& actual, std::vector<Failure>& failures) {
  std::vector<std::string> subject;
  std::ranges::transform(expected.subject, std::back_inserter(subject), support::shown);
  const auto fail = [&](const std::string& message) {
    failures.push_back(
        {Failure::Kind::expectation, expected.line, fmt::format("{}: {}", fmt::join(subject, " "), message)});
  };
  if (!actual) return fail("expected, but not in the replay");
  for (const Figure& figure : expected.figures) {
    const auto found = std::ranges::find(actual->figures, figure.key, &Figure::key);
    if (found == actual->figures.end()) {
      std::vector<std::string> keys;
      std::ranges::transform(actual->figures, std::back_inserter(keys), &Figure::key);
      fail(fmt::format("it has no figure {}, only {}", support::shown(figure.key), fmt::join(keys, ", ")));
    } else if (!same_value(figure, *found)) {
      fail(fmt::format("expected {0}={1}, actual {0}={2}", figure.key, shown_against(figure.value, found->value),
                       shown_against(found->value, figure.value)));
    }
  }
}

void check_refusal(const log::ExpectedRefusal& refusal, std::vector<Failure>& failures) {
  if (refusal.actual_cause && refusal.actual_cause->find(refusal.expected_cause) != std::string::npos) return;
  failures.push_back({Failure::Kind::expectation, refusal.line,
                      fmt::format("expected a refusal with {}, actual: {}", support::shown(refusal.expected_cause),
                                  refusal.actual_cause.value_or("the log was accepted"))});
}

/// The comment that ends the line, with the spaces before it.
std::string_view trailing_comment(std::string_view line) {
  log::FieldSplitter splitter;
  splitter.split_copy(line, 0);
  if (splitter.comment_offset() == line.size()) return {};
  return line.substr(line.find_last_not_of(" \t", splitter.comment_offset() - 1) + 1);
}

}  // namespace

void check_expectations(const Replay& replay, std::vector<Failure>& failures) {
  if (replay.script.refusal) check_refusal(*replay.script.refusal, failures);
  if (replay.script.expectations.empty()) return;
  const Actuals actuals(replay);
  for (const Statement& expected : replay.script.expectations)
    compare(expected, actuals.about(expected.subject), failures);
}

std::string with_updated_expectations(std::string_view text, const Replay& replay) {
  const Actuals actuals(replay);
  std::set<Subject> written;
  const std::string_view ending = text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  std::span<const Statement> expectations = replay.script.expectations;

  std::string updated(text.starts_with(log::kByteOrderMark) ? log::kByteOrderMark : "");
  text.remove_prefix(updated.size());
  for (log::LineNumber number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (expectations.empty() || expectations.front().line != number) {
      updated.append(line).append(line.ends_with('\n') ? "" : ending);
      continue;
    }
    const std::string_view comment = trailing_comment(line.substr(0, line.find_last_not_of("\r\n") + 1));
    const std::optional<Statement> actual = actuals.about(expectations.front().subject);
    if (actual && written.insert(actual->subject).second) {
      updated.append(expectation_line(*actual)).append(comment).append(ending);
    } else if (!comment.empty()) {
      updated.append(comment.substr(comment.find('#'))).append(ending);
    }
    expectations = expectations.subspan(1);
  }

  if (replay.script.expectations.empty()) updated.append(ending);
  for (const Statement& statement : actuals.statements()) {
    if (!written.contains(statement.subject)) updated.append(expectation_line(statement)).append(ending);
  }
  return updated;
}

std::string without_met_expectations(const std::string& text, const Replay& replay) {
  std::set<log::LineNumber> met;
  for (const log::Statement& expectation : replay.script.expectations) met.insert(expectation.line);
  for (const Failure& failure : replay.failures) met.erase(failure.line);
  std::istringstream lines(text);
  std::string kept;
  log::LineNumber number = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!met.contains(++number)) kept += line + '\n';
  }
  return kept;
}

}  // namespace ringside::check
