#include "explore/hooks/test_frameworks.hpp"

#include <array>
#include <cstring>
#include <string>
#include <unordered_map>

#include <fmt/format.h>

#include "explore/hooks/hook.hpp"
#include "symbols/process_symbols.hpp"

namespace ringside::explorer {
namespace {

using FrameworkFunction = Address (*)(Address, Address, Address, Address, Address);

Address call_framework(const Address* arguments, Address function) {
  return reinterpret_cast<FrameworkFunction>(pointer_to(function))(arguments[0], arguments[1], arguments[2],
                                                                   arguments[3], arguments[4]);
}

[[noreturn]] void fail_check(Thread& thread, const Address* arguments, Address function, const std::string& message) {
  if (Runtime::current().is_reporting()) call_framework(arguments, function);
  Runtime::current().fail_here(thread, Verdict::assertion, message, "checks it");
}

struct DoctestString {
  [[nodiscard]] std::string_view text() const {
    const bool is_on_heap = bytes.back() < 0;
    return is_on_heap ? *pointer_to<const char*>(address_of(this)) : bytes.data();
  }

  alignas(char*) std::array<char, 24> bytes;
};

struct DoctestAssertion {
  enum Kind : std::uint8_t { kWarns = 1, kThrows = 16, kThrowsAs = 32, kThrowsWith = 64, kDoesNotThrow = 128 };

  // For a check of exceptions, doctest works this out only as it logs it.
  [[nodiscard]] bool has_failed() const {
    if ((kind & kThrows) != 0) return !threw;
    if ((kind & kDoesNotThrow) != 0) return threw;
    if ((kind & (kThrowsAs | kThrowsWith)) == 0) return failed;
    const bool has_text = wants_a_part ? exception.text().find(wanted_text.text()) != std::string_view::npos
                                       : exception.text() == wanted_text.text();
    return ((kind & kThrowsAs) != 0 && !threw_as) || ((kind & kThrowsWith) != 0 && !has_text);
  }

  const void* test;
  unsigned kind;
  const char* file;
  int line;
  const char* expression;
  bool failed;
  bool threw;
  DoctestString exception;
  DoctestString values;
  bool threw_as;
  const char* exception_type;
  DoctestString wanted_text;
  bool wants_a_part;
};

struct DoctestMessage {
  DoctestString text;
  const char* file;
  int line;
  unsigned kind;
};

void judge_doctest_assertion(Thread& thread, const Address* arguments, Address function) {
  const DoctestAssertion& assertion = *pointer_to<DoctestAssertion>(arguments[0]);
  if ((assertion.kind & DoctestAssertion::kWarns) != 0 || !assertion.has_failed()) return;
  const std::string_view values = assertion.values.text();
  fail_check(thread, arguments, function,
             fmt::format("{}{}{}", assertion.expression, values.empty() ? "" : ", which is ", values));
}

void judge_doctest_message(Thread& thread, const Address* arguments, Address function) {
  if ((pointer_to<DoctestMessage>(arguments[0])->kind & DoctestAssertion::kWarns) == 0)
    fail_check(thread, arguments, function, "FAIL was reached");
}

struct CatchText {
  const char* start;
  std::size_t size;
};

struct CatchAssertion {
  enum Disposition : std::uint8_t { kIsNegated = 4, kNeverFails = 8 };

  CatchText macro;
  const char* file;
  std::size_t line;
  CatchText expression;
  unsigned disposition;
};

struct CatchExpression {
  const void* table;
  bool is_binary;
  bool result;
};

enum class CatchReport : std::uint8_t { expression, result_type, failure };

/// The assertion is the argument at `kPosition`, and what became of it follows.
template <int kPosition, CatchReport kReport>
void judge_catch_assertion(Thread& thread, const Address* arguments, Address function) {
  constexpr Address kFailureBit = 0x10;
  const CatchAssertion& assertion = *pointer_to<CatchAssertion>(arguments[kPosition]);
  const Address outcome = arguments[kPosition + 1];
  const bool is_negated = (assertion.disposition & CatchAssertion::kIsNegated) != 0;
  if ((assertion.disposition & CatchAssertion::kNeverFails) != 0 ||
      (kReport == CatchReport::expression && pointer_to<CatchExpression>(outcome)->result != is_negated) ||
      (kReport == CatchReport::result_type && (outcome & kFailureBit) == 0))
    return;
  fail_check(thread, arguments, function,
             fmt::format("{}({})", std::string_view(assertion.macro.start, assertion.macro.size),
                         std::string_view(assertion.expression.start, assertion.expression.size)));
}

// Where Catch2 is compiled into the check, its AssertionHandler may be inlined, so its RunContext is watched. Where it
// is a library, only the calls of its AssertionHandler can be seen.
constexpr std::array<std::pair<std::string_view, CheckJudge>, 11> kJudges{{
    {"_ZN7doctest6detail13ResultBuilder3log", judge_doctest_assertion},
    {"_ZN7doctest6detail14MessageBuilder3log", judge_doctest_message},
    {"_ZN5Catch10RunContext10handleExpr", judge_catch_assertion<1, CatchReport::expression>},
    {"_ZN5Catch10RunContext13handleMessage", judge_catch_assertion<1, CatchReport::result_type>},
    {"_ZN5Catch10RunContext13handleNonExpr", judge_catch_assertion<1, CatchReport::result_type>},
    {"_ZN5Catch10RunContext34handleUnexpectedExceptionNotThrown", judge_catch_assertion<1, CatchReport::failure>},
    {"_ZN5Catch10RunContext33handleUnexpectedInflightException", judge_catch_assertion<1, CatchReport::failure>},
    {"_ZN5Catch16AssertionHandler10handleExpr", judge_catch_assertion<0, CatchReport::expression>},
    {"_ZN5Catch16AssertionHandler13handleMessage", judge_catch_assertion<0, CatchReport::result_type>},
    {"_ZN5Catch16AssertionHandler34handleUnexpectedExceptionNotThrown", judge_catch_assertion<0, CatchReport::failure>},
    {"_ZN5Catch16AssertionHandler33handleUnexpectedInflightException", judge_catch_assertion<0, CatchReport::failure>},
}};

}  // namespace

CheckJudge judge_for(std::string_view symbol) {
  for (const auto& [prefix, judge] : kJudges) {
    if (symbol.starts_with(prefix)) return judge;
  }
  return nullptr;
}

}  // namespace ringside::explorer

using namespace ringside::explorer;

// Where a framework is compiled into the check, cmake/assembler/ makes its functions jump here, with their own code's
// address as one more argument. A check that passes stops here, so that the framework's counters are no part of the
// body.
extern "C" Address ringside_framework_check(Address first, Address second, Address third, Address fourth, Address fifth,
                                            Address function) {
  const Address arguments[] = {first, second, third, fourth, fifth};
  Thread* const thread = body_thread();
  if (thread == nullptr) return call_framework(arguments, function);
  const InsideExplorer inside;
  static std::unordered_map<Address, CheckJudge>& judges = *new std::unordered_map<Address, CheckJudge>;
  CheckJudge& judge = judges[function];
  if (judge == nullptr) judge = judge_for(ringside::symbols::ProcessSymbols::instance().place_of(function).symbol);
  if (judge == nullptr) refuse(*thread, "a test framework's check in a program with no symbols");
  judge(*thread, arguments, function);
  return 0;
}
