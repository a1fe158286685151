#include "check/expectations.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "check/statements.hpp"
#include "log/fields.hpp"
#include "log/line_reader.hpp"
#include "log/text_writer.hpp"

namespace ringside::check {
namespace {

using log::Figure;
using log::Statement;
using StatementIndex = std::map<std::vector<std::string>, const Statement*>;

StatementIndex index_of(const std::vector<Statement>& statements) {
  StatementIndex index;
  for (const Statement& statement : statements) index[statement.subject] = &statement;
  return index;
}

bool same_value(const Figure& expected, const Figure& actual) {
  const bool holds_names = actual.key == "thread" || actual.key == "samples" || actual.key == "marks";
  return holds_names ? expected.value == actual.value
                     : log::lower_case(expected.value) == log::lower_case(actual.value);
}

void compare(const Statement& expected, const Statement* actual, std::vector<Failure>& failures) {
  std::vector<std::string> subject;
  std::ranges::transform(expected.subject, std::back_inserter(subject), log::shown);
  const auto fail = [&](const std::string& message) {
    failures.push_back(
        {Failure::Kind::expectation, expected.line, fmt::format("{}: {}", fmt::join(subject, " "), message)});
  };
  if (actual == nullptr) return fail("expected, but not in the replay");
  for (const Figure& figure : expected.figures) {
    const auto found = std::ranges::find(actual->figures, figure.key, &Figure::key);
    if (found == actual->figures.end()) {
      std::vector<std::string> keys;
      std::ranges::transform(actual->figures, std::back_inserter(keys), &Figure::key);
      fail(fmt::format("it has no figure {}, only {}", log::shown(figure.key), fmt::join(keys, ", ")));
    } else if (!same_value(figure, *found)) {
      fail(fmt::format("expected {0}={1}, actual {0}={2}", figure.key, log::shown(figure.value),
                       log::shown(found->value)));
    }
  }
}

void check_refusal(const log::ExpectedRefusal& refusal, std::vector<Failure>& failures) {
  if (refusal.actual_cause && refusal.actual_cause->find(refusal.expected_cause) != std::string::npos) return;
  failures.push_back({Failure::Kind::expectation, refusal.line,
                      fmt::format("expected a refusal with {}, actual: {}", log::shown(refusal.expected_cause),
                                  refusal.actual_cause.value_or("the log was accepted"))});
}

/// The comment that ends the line, with the spaces before it.
std::string_view trailing_comment(std::string_view line) {
  std::string copy = std::string(line) + '\n';
  log::FieldSplitter splitter;
  splitter.split({copy.data(), line.size()}, 0);
  if (splitter.comment_offset() == line.size()) return {};
  return line.substr(line.find_last_not_of(" \t", splitter.comment_offset() - 1) + 1);
}

}  // namespace

void check_expectations(const Replay& replay, std::vector<Failure>& failures) {
  if (replay.log.refusal) check_refusal(*replay.log.refusal, failures);
  if (replay.log.expectations.empty()) return;
  const std::vector<Statement> statements = statements_of(replay);
  const StatementIndex actual = index_of(statements);
  for (const Statement& expected : replay.log.expectations) {
    const auto found = actual.find(expected.subject);
    compare(expected, found == actual.end() ? nullptr : found->second, failures);
  }
}

std::string with_updated_expectations(std::string_view text, const Replay& replay) {
  const std::vector<Statement> statements = statements_of(replay);
  StatementIndex unwritten = index_of(statements);
  const std::string_view ending = text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  std::span<const Statement> expectations = replay.log.expectations;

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
    if (const auto actual = unwritten.extract(expectations.front().subject)) {
      updated.append(log::to_text(*actual.mapped())).append(comment).append(ending);
    } else if (!comment.empty()) {
      updated.append(comment.substr(comment.find('#'))).append(ending);
    }
    expectations = expectations.subspan(1);
  }

  if (replay.log.expectations.empty()) updated.append(ending);
  for (const Statement& statement : statements) {
    if (unwritten.contains(statement.subject)) updated.append(log::to_text(statement)).append(ending);
  }
  return updated;
}

}  // namespace ringside::check
