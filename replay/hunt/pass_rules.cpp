#include "hunt/pass_rules.hpp"

#include <cctype>
#include <stdexcept>

#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

/// CMake's dialect has no counted repeats, and a backslash before a letter stands for that letter.
std::string as_posix(std::string_view expression) {
  std::string posix;
  for (std::size_t index = 0; index < expression.size(); ++index) {
    if (expression[index] == '[') {
      const std::size_t first_member = index + (expression.substr(index).starts_with("[^") ? 2 : 1);
      const std::size_t end = std::min(expression.find(']', first_member + 1), expression.size() - 1);
      posix += expression.substr(index, end + 1 - index);
      index = end;
      continue;
    }
    const bool is_escaped = expression[index] == '\\' && index + 1 < expression.size();
    const char character = expression[is_escaped ? ++index : index];
    const std::string_view special = is_escaped ? "^$.[]()|*+?\\{}" : "{}";
    if (special.find(character) != std::string_view::npos) posix += '\\';
    posix += character;
  }
  return posix;
}

}  // namespace

OutputPattern::OutputPattern(std::string_view expression) {
  regex_t compiled;
  if (regcomp(&compiled, as_posix(expression).c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    throw std::runtime_error(support::excerpt(expression) + " is no regular expression");
  compiled_.reset(new regex_t(compiled), [](regex_t* old) { regfree(old), delete old; });
}

bool OutputPattern::is_in(std::string_view output) const {
  regmatch_t range{0, static_cast<regoff_t>(output.size())};
  return regexec(compiled_.get(), output.empty() ? "" : output.data(), 1, &range, REG_STARTEND) == 0;
}

void PassRules::judge(Outcome& outcome, std::string_view output) const {
  if (outcome.verdict != Verdict::passed && outcome.verdict != Verdict::exit) return;
  const auto matches = [&](const std::vector<OutputPattern>& patterns) {
    return std::ranges::any_of(patterns, [&](const OutputPattern& pattern) { return pattern.is_in(output); });
  };
  const auto conclude = [&](Verdict verdict, std::string_view reason) {
    outcome.verdict = verdict;
    *std::ranges::copy(reason, outcome.reason.begin()).out = '\0';
  };
  if (matches(no_test_ran)) return conclude(Verdict::uncontrolled, kNoTestReason);
  const bool is_skipped = outcome.status == skipped_status ||
                          (outcome.status == status_with_skipping.value_or(outcome.status) && matches(skipping));
  std::optional<std::string_view> fault;
  if (passing.empty() && outcome.status != 0) fault = "";
  if (!passing.empty() && !matches(passing)) fault = "printed no match of its PASS_REGULAR_EXPRESSION";
  if (matches(failing)) fault = "printed a match of its FAIL_REGULAR_EXPRESSION";
  if (must_fail) fault = fault ? std::nullopt : std::optional("passed, though it has WILL_FAIL");
  // A fast-forwarded clock says nothing about how long the test would really take.
  if (timeout && !outcome.was_fast_forwarded && outcome.now - outcome.delay > *timeout)
    fault = "took longer than its TIMEOUT";
  if (fault && !is_skipped) return conclude(Verdict::exit, *fault);
  outcome.verdict = Verdict::passed;
  outcome.status = is_skipped ? kSkippedStatus : 0;
}

}  // namespace ringside::hunt
